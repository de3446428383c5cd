/* Loads a translated kernel, which is a shared library. pipeline.py writes what is read here. */
#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "opencl.h"

/* The loader would expand a "$" in the folder's name, so it is given the open folder. It knows libraries by
   their paths, so no two may have the same. */
static void *load_library(const char *folder, struct bytes library, uint64_t serial) {
  int open_folder = above_standard_streams(open(folder, O_PATH | O_CLOEXEC));
  char *path = settings.is_debugged
                   ? format("%s/kernel-XXXXXX.so", folder) /* which the debugger reads later */
                   : format("/proc/self/fd/%d/kernel-%" PRIu64 "-XXXXXX.so", open_folder, serial);
  int file = above_standard_streams(mkostemps(path, strlen(".so"), O_CLOEXEC));
  bool is_written = file >= 0 && write(file, library.data, library.size) == (ssize_t)library.size;
  char *problem = is_written ? NULL : format("cannot write a kernel's code in %s (%m)", folder);
  if (file >= 0) close(file);
  void *handle = is_written ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
  if (!settings.is_debugged) unlink(path);
  close(open_folder);
  free(path);
  if (!handle) die(problem ?: format("cannot load a kernel's code: %s", dlerror()));
  return handle;
}

static void *find_variable(const struct image *image, const char *name, size_t *size) {
  cl_platform_id platform;
  next.clGetDeviceInfo(image->device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
  cl_int (*locate)(cl_device_id, cl_program, const char *, size_t *, void **) =
      next.clGetExtensionFunctionAddressForPlatform(platform, "clGetDeviceGlobalVariablePointerINTEL");
  void *address = NULL;
  if (!locate || locate(image->device, image->remainder, name, size, &address))
    die(format("the CPU runtime has no variable %s", name));
  return address;
}

static void read_code(const struct image *image, struct translation *translation, struct bytes rest) {
  static _Atomic uint64_t serials;
  struct code *code = &translation->code;
  code->serial = ++serials;
  code->traits = read_number(&rest);
  code->obstacle = read_string(&rest).data;
  code->slm_size = read_number(&rest);
  code->sites = allocate(code->site_count = read_number(&rest), sizeof *code->sites);
  for (uint32_t i = 0; i < code->site_count; i++) code->sites[i] = read_string(&rest).data;
  code->roots = allocate(code->root_count = read_number(&rest), sizeof *code->roots);
  for (struct root *root = code->roots; root < code->roots + code->root_count; root++)
    root->argument = read_number(&rest), root->offset = read_number(&rest),
    root->is_written = read_number(&rest), root->stride = read_number(&rest),
    root->needs_groups_of_one = read_number(&rest);
  uint32_t count = code->variable_count = read_number(&rest);
  code->variables = allocate(count, sizeof *code->variables);
  code->variable_sizes = allocate(count, sizeof *code->variable_sizes);
  for (uint32_t i = 0; i < count; i++)
    code->variables[i] = find_variable(image, read_string(&rest).data, &code->variable_sizes[i]);
  translation->library = load_library(image->target.folder, read_string(&rest), code->serial);
  code->run = dlsym(translation->library, ENTRY);
}

const struct code *code_of(struct image *image, struct outline *kernel, enum way way,
                           struct refusal *refusal) {
  struct translation *own = &kernel->translations[way];
  take_lock(&kernel->lock);
  if (!own->answer.data) {
    char *key = format("%s %s %d %s", image->digest.data, image->target.options, way, kernel->symbol);
    own->answer =
        translate(&image->target, kernel->symbol, way, image->inputs, (struct bytes){key, strlen(key)});
    free(key);
  }
  struct bytes rest = own->answer, error = read_string(&rest);
  if (!error.size && !own->library) read_code(image, own, rest);
  drop_lock();
  if (!error.size) return &own->code;
  *refusal = (struct refusal){.whole = error.data, .message = read_string(&rest).data};
  refusal->blames_back_end = read_number(&rest);
  return NULL;
}

void forget_code(struct outline *kernel) {
  for (struct translation *each = kernel->translations; each <= kernel->translations + WAY_VARIED; each++) {
    if (each->library) dlclose(each->library);
    free(each->code.sites);
    free(each->code.roots);
    free(each->code.variables);
    free(each->code.variable_sizes);
    free(each->answer.data);
  }
}
