/* Checks a launch as the GPU's driver would, with the same codes, and keeps all that it needs until it runs.
 */
#include "checks/host/host.h"
#include "opencl/opencl.h"

/* For a launch without a size of its own. A group is then one thread, as full as the range allows. */
static size_t chosen_width(const struct kernel *kernel, size_t global) {
  size_t width = sub_group_size(kernel->info);
  while (global % width) width--;
  return width;
}

/* A limit of zero is none. */
static cl_int hold_to(const struct kernel_facts *limits, const char *name, uint64_t size, uint64_t slm_size) {
  bool is_crowded = limits->largest_group && size > limits->largest_group;
  if (!is_crowded && slm_size <= limits->slm_limit) return CL_SUCCESS;
  struct finding reason =
      is_crowded ? FINDING(GROUP_TOO_LARGE, size, limits->largest_group, limits->has_large_registers)
                 : FINDING(TOO_MUCH_SLM, slm_size, limits->slm_limit);
  reason.own.kernel = name, reason.text = settings.device;
  return refuse_for(reason, is_crowded ? CL_INVALID_WORK_GROUP_SIZE : CL_OUT_OF_RESOURCES);
}

cl_int hold_arguments(const char *name, uint64_t size) {
  if (!settings.parameter_limit || size <= settings.parameter_limit) return CL_SUCCESS;
  struct finding reason = FINDING(TOO_LARGE_ARGUMENTS, size, settings.parameter_limit);
  reason.own.kernel = name, reason.text = settings.device;
  return refuse_for(reason, CL_OUT_OF_RESOURCES);
}

const char *ordinary_symbol(cl_kernel handle) {
  size_t length = 0;
  next.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &length);
  char *name = allocate(length, 1);
  next.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, length, name, NULL);
  const char *symbol = interned(name);
  return free(name), symbol;
}

const char *admit_ordinary_launch(cl_kernel handle, struct ranges ranges, cl_int *error) {
  size_t size = 1;
  cl_ulong slm = 0;
  const char *symbol = ordinary_symbol(handle);
  for (cl_uint d = 0; ranges.local && d < ranges.dimensions && d < 3; d++) size *= ranges.local[d];
  if (settings.limits.largest_group)
    next.clGetKernelWorkGroupInfo(handle, NULL, CL_KERNEL_LOCAL_MEM_SIZE, sizeof slm, &slm, NULL);
  catch_crashes(), take_accessor_ranges(NULL, 0);
  return (*error = hold_to(&settings.limits, symbol, size, slm)) ? NULL : symbol;
}

static cl_int set_ranges(struct command *command, const struct kernel *kernel, struct ranges ranges) {
  if (ranges.dimensions < 1 || ranges.dimensions > 3) return CL_INVALID_WORK_DIMENSION;
  if (!ranges.global) return CL_INVALID_GLOBAL_WORK_SIZE;
  size_t most = 0;
  cl_uint cores = 1;
  next.clGetDeviceInfo(kernel->image->device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof most, &most, NULL);
  next.clGetDeviceInfo(kernel->image->device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof cores, &cores, NULL);
  uint64_t items = 1;
  for (cl_uint d = 0; d < 3; d++) {
    bool is_given = d < ranges.dimensions;
    size_t required = kernel->info->facts.required_size[d];
    size_t global = command->form.global_size[d] = is_given ? ranges.global[d] : 1;
    size_t local = command->form.local_size[d] = !is_given ? 1 : ranges.local ? ranges.local[d] : required ?: d ? 1 : chosen_width(kernel, global);
    command->form.global_offset[d] = is_given && ranges.offset ? ranges.offset[d] : 0;
    if (local > most) return CL_INVALID_WORK_ITEM_SIZE;
    if (!local || global % local || (required && local != required)) return CL_INVALID_WORK_GROUP_SIZE;
    command->form.group_count[d] = global / local;
    if (__builtin_mul_overflow(items, global, &items)) return CL_INVALID_GLOBAL_WORK_SIZE;
  }
  uint64_t groups = items / volume(command->form.local_size);
  command->workers = command->runs_alone ? 1 : groups < cores ? groups ?: 1 : cores;
  return hold_to(&kernel->info->facts, kernel->info->name, volume(command->form.local_size), 0)
             ?: volume(command->form.local_size) > most ? CL_INVALID_WORK_GROUP_SIZE
                                                        : CL_SUCCESS;
}

/* Under --compare, a kernel whose IR is refused can still run as machine code. Returns the function that the
   stub is to call, or null. */
static void *choose_code(struct command *command) {
  const struct module *module = command->kernel->module;
  bool compares = module->target.mode == MODE_COMPARE;
  const struct translation *first = translation_of(command->kernel, module->is_binary ? WAY_BINARY : WAY_IR);
  const struct translation *chosen =
      *first->error && compares ? translation_of(command->kernel, WAY_BINARY) : first;
  if (*chosen->error) return refuse(first->error), NULL;
  command->code = &chosen->code;
  const char *obstacle = *first->error ? first->reason : chosen->code.obstacle;
  if (!compares) return work;
  if (!module->is_binary && !*obstacle) return command->workers = 1, work_and_compare;
  report_on_launch(command,
                   module->is_binary ? FINDING(UNCOMPARED_WITHOUT_IR) : RECORD(UNCOMPARED, .text = obstacle));
  return work;
}

static cl_int complete(struct command *command, struct kernel *kernel, struct ranges ranges) {
  cl_int status = set_ranges(command, kernel, ranges);
  if (status != CL_SUCCESS) return status;
  for (uint32_t i = 0; i < kernel->info->facts.argument_count; i++)
    if (!kernel->is_set[i]) return CL_INVALID_KERNEL_ARGS;
  if ((status = hold_arguments(kernel->info->name, kernel->info->facts.value_bytes))) return status;
  void *function = choose_code(command);
  if (!function) return KERNEL_REFUSED;
  catch_crashes();
  return hold_to(&kernel->info->facts, kernel->info->name, 0, command->form.slm_size = lay_out_slm(command))
             ?: aim_stub(kernel->record.handle, function, command);
}

struct command *create_command(struct kernel *kernel, struct ranges ranges, struct findings *findings,
                               const char **failure, cl_int *error) {
  static void *const layer_functions[] = LAYER_FUNCTIONS;
  const struct kernel_facts *facts = &kernel->info->facts;
  struct command *command = allocate(1, sizeof *command);
  *command = (struct command){
      .kernel = kernel->info,
      .form = {.layer_functions = layer_functions, .seed = settings.seed, .dimensions = ranges.dimensions},
      .findings = findings,
      .failure = failure ?: &command->own_failure,
      .runs_alone = settings.is_shuffled || settings.is_debugged,
      .is_shuffled = settings.is_shuffled,
      .context = kernel->image->context,
      .arguments = duplicate(kernel->arguments, facts->argument_count * sizeof *kernel->arguments),
      .values = duplicate(kernel->values, facts->value_bytes),
      .lock.rank = RANK_COMMAND,
  };
  kernel->image->references++;
  if (kernel->image->module.target.checks) observe(command, kernel->image->module.target.checks);
  take_accessor_ranges(command->arguments, facts->is_ordinary ? 0 : facts->argument_count);
  if ((*error = complete(command, kernel, ranges)) == CL_SUCCESS) return command;
  destroy_command(command);
  return NULL;
}

void destroy_command(struct command *command) {
  release_image((struct image *)command->kernel->module);
  free(command->arguments), free(command->values), free(command);
}

bool has_images(const struct command *command) {
  for (uint32_t i = 0; i < command->kernel->facts.argument_count; i++)
    if (command->arguments[i].kind == ARGUMENT_IMAGE) return true;
  return false;
}
