#include "scheduler/code.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <unistd.h>

void read_module(struct module *module, struct target target, struct bytes inputs) {
  target.options = interned(target.options);
  *module = (struct module){.target = target, .inputs = inputs, .error = FAILURE_NO_TRANSLATION};
  struct bytes rest = module->answer = ASK(REQUEST_MODULE, text_bytes(target.options), inputs);
  if (!rest.data || *(module->error = read_string(&rest).data)) return;
  module->digest = read_string(&rest);
  module->is_binary = read_number(&rest);
  module->declined = read_string(&rest).data, module->needs_runtime = read_number(&rest);
  module->variables = allocate(module->variable_count = read_number(&rest), sizeof *module->variables);
  for (size_t i = 0; i < module->variable_count; i++) module->variables[i].name = read_string(&rest).data;
  module->kernels = allocate(module->kernel_count = read_number(&rest), sizeof *module->kernels);
  for (struct kernel_info *kernel = module->kernels; kernel < module->kernels + module->kernel_count;
       kernel++) {
    kernel->module = module;
    kernel->symbol = read_string(&rest).data;
    kernel->name = interned(read_string(&rest).data);
    kernel->facts = *(struct kernel_facts *)read_string(&rest).data;
    kernel->arguments = (struct argument *)read_string(&rest).data;
  }
}

static void find_variable(const struct module *module, const char *name, void **address, size_t *size) {
  for (const struct variable *each = module->variables; each < module->variables + module->variable_count;
       each++)
    if (!strcmp(each->name, name)) *address = each->address, *size = each->size;
  if (!*address) die(format(FAILURE_NO_VARIABLE, name));
}

static void load_code(const struct module *module, struct translation *own, struct bytes rest) {
  static _Atomic uint64_t serials;
  struct code *code = &own->code;
  const char *path = read_string(&rest).data;
  own->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!process.is_debugged) unlink(path); /* a debugger reads it later */
  Dl_info place;
  if (!own->library || !dladdr(code->run = dlsym(own->library, KERNEL_ENTRY), &place))
    die(format(FAILURE_CANNOT_LOAD, dlerror()));
  code->serial = ++serials;
  code->start = (uintptr_t)place.dli_fbase, code->size = read_number(&rest);
  code->lanes = read_number(&rest), code->traits = read_number(&rest), code->slm_size = read_number(&rest);
  code->obstacle = read_string(&rest).data;
  code->sites = allocate(code->site_count = read_number(&rest), sizeof *code->sites);
  for (size_t i = 0; i < code->site_count; i++) code->sites[i] = interned(read_string(&rest).data);
  code->origins = (uint32_t *)read_string(&rest).data;
  struct bytes roots = read_string(&rest);
  code->roots = (struct root *)roots.data, code->root_count = roots.size / sizeof *code->roots;
  code->variables = allocate(code->variable_count = read_number(&rest), sizeof *code->variables);
  code->variable_sizes = allocate(code->variable_count, sizeof *code->variable_sizes);
  for (size_t i = 0; i < code->variable_count; i++)
    find_variable(module, read_string(&rest).data, &code->variables[i], &code->variable_sizes[i]);
}

static void forget(struct translation *own) {
  if (!own) return;
  if (own->library) dlclose(own->library);
  free(own->code.sites), free(own->code.variables), free(own->code.variable_sizes), free(own->answer.data);
  free(own);
}

/* The images may be large, so they are sent only if the cache lacks the kernel. */
static struct translation *translate(const struct kernel_info *kernel, char way) {
  const struct module *module = kernel->module;
  struct bytes parts[] = {text_bytes(module->target.options),
                          module->digest,
                          text_bytes(kernel->symbol),
                          {&way, 1},
                          module->inputs};
  struct bytes rest = ask_server(REQUEST_KERNEL, parts, LENGTH(parts) - 1);
  if (!rest.size) free(rest.data), rest = ask_server(REQUEST_KERNEL, parts, LENGTH(parts));
  struct translation *own = allocate(1, sizeof *own);
  own->answer = rest;
  if (!rest.data) own->error = FAILURE_NO_TRANSLATION, own->reason = FAILURE_UNTRANSLATED;
  else if (!*(own->error = read_string(&rest).data)) load_code(module, own, rest);
  else own->reason = read_string(&rest).data, own->blames_back_end = read_number(&rest);
  return own;
}

const struct translation *translation_of(struct kernel_info *kernel, enum way way) {
  struct translation *new = kernel->translations[way] ? NULL : translate(kernel, way), *none = NULL;
  if (new && !atomic_compare_exchange_strong(&kernel->translations[way], &none, new)) forget(new);
  return kernel->translations[way];
}

void close_module(struct module *module) {
  for (size_t i = 0; module->kernels && i < module->kernel_count; i++)
    for (enum way way = WAY_IR; way <= WAY_VARIED; way++) forget(module->kernels[i].translations[way]);
  free(module->kernels), free(module->variables), free(module->inputs.data), free(module->answer.data);
}
