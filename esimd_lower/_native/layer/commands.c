/* Checks a launch as the runtime would, and keeps all that it needs until it runs. */
#include "opencl.h"

enum { LOCAL_ACCESSOR_ALIGNMENT = 16 }; /* bytes; the most that a block message needs */

/* Local accessors follow the kernel's own SLM, in the order of the parameters. Returns the total. */
static uint64_t lay_out_slm(struct command *command) {
  uint64_t end = command->code->slm_size;
  for (uint32_t i = 0; i < command->argument_count && end <= UINT32_MAX; i++) {
    struct argument *argument = &command->arguments[i];
    if (argument->kind != ARGUMENT_LOCAL) continue;
    argument->address = (end + LOCAL_ACCESSOR_ALIGNMENT - 1) & -(uint64_t)LOCAL_ACCESSOR_ALIGNMENT;
    if (__builtin_add_overflow(argument->address, argument->size, &end)) return UINT64_MAX;
  }
  return end;
}

/* For a launch without a size of its own. A group is then one thread, as full as the range allows. */
static size_t chosen_width(const struct kernel *kernel, size_t global) {
  size_t width = kernel->outline->sub_group_size;
  while (global % width) width--;
  return width;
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
    size_t required = kernel->outline->required_size[d];
    size_t global = command->global_size[d] = is_given ? ranges.global[d] : 1;
    size_t local = command->local_size[d] = !is_given ? 1 : ranges.local ? ranges.local[d] : required ?: d ? 1 : chosen_width(kernel, global);
    command->global_offset[d] = is_given && ranges.offset ? ranges.offset[d] : 0;
    if (local > most) return CL_INVALID_WORK_ITEM_SIZE;
    if (!local || global % local || (required && local != required)) return CL_INVALID_WORK_GROUP_SIZE;
    if (__builtin_mul_overflow(items, global, &items)) return CL_INVALID_GLOBAL_WORK_SIZE;
  }
  uint64_t groups = items / volume(command->local_size);
  command->workers = command->runs_alone ? 1 : groups < cores ? groups ?: 1 : cores;
  return check_group_size(kernel, command->name, volume(command->local_size))
             ?: volume(command->local_size) > most ? CL_INVALID_WORK_GROUP_SIZE
                                                   : CL_SUCCESS;
}

/* Under --compare, a kernel whose IR is refused can still run as machine code. */
static bool choose_code(struct command *command) {
  struct image *image = command->image;
  struct refusal refusal, second;
  bool compares = image->target.mode == MODE_COMPARE;
  command->code = code_of(image, command->outline, image->is_binary ? WAY_BINARY : WAY_IR, &refusal);
  if (!command->code && compares && !image->is_binary)
    command->code = code_of(image, command->outline, WAY_BINARY, &second);
  if (!command->code) return refuse(refusal.whole), false;
  bool is_binary = command->code->traits & TRAIT_IS_BINARY;
  if (compares && (is_binary || *command->code->obstacle))
    count_uncompared(command, image->is_binary ? "its binary has no SPIR-V"
                              : is_binary      ? refusal.message
                                               : command->code->obstacle);
  else command->is_compared = compares;
  return true;
}

static cl_int complete(struct command *command, struct kernel *kernel, struct ranges ranges) {
  cl_int status = set_ranges(command, kernel, ranges);
  if (status != CL_SUCCESS) return status;
  for (uint32_t i = 0; i < command->argument_count; i++)
    if (!kernel->is_set[i]) return CL_INVALID_KERNEL_ARGS;
  if (!choose_code(command)) return KERNEL_REFUSED;
  if (command->is_compared) command->workers = 1;
  command->slm_size = lay_out_slm(command);
  command->slm_limit = settings.device ? settings.gpu.slm_bytes : SLM_WINDOW;
  if ((status = check_slm_size(command->name, command->slm_size)) != CL_SUCCESS) return status;
  catch_crashes();
  return next.clSetKernelArg(kernel->record.handle, STUB_FUNCTION, sizeof(void *),
                             &(void *){command->is_compared ? work_and_compare : work})
             ?: next.clSetKernelArg(kernel->record.handle, STUB_COMMAND, sizeof command, &command);
}

struct command *create_command(struct kernel *kernel, struct ranges ranges, struct findings *findings,
                               const char **fault, cl_int *error) {
  const struct outline *outline = kernel->outline;
  struct command *command = allocate(1, sizeof *command);
  *command = (struct command){
      .symbol = outline->symbol,
      .name = outline->name,
      .findings = findings,
      .fault = fault ?: &command->own_fault,
      .runs_alone = settings.seed || settings.is_debugged,
      .is_shuffled = settings.seed,
      .seed = settings.seed ? strtoull(settings.seed, NULL, 10) : 0,
      .context = kernel->image->context,
      .check = kernel->image->target.check,
      .dimensions = ranges.dimensions,
      .argument_count = outline->argument_count,
      .arguments = duplicate(kernel->arguments, outline->argument_count * sizeof *kernel->arguments),
      .values = duplicate(kernel->values, outline->value_bytes),
      .image = retain_image(kernel->image),
      .outline = kernel->outline,
      .lock = PTHREAD_MUTEX_INITIALIZER,
  };
  take_accessor_ranges(command->arguments, command->argument_count);
  if ((*error = complete(command, kernel, ranges)) == CL_SUCCESS) return command;
  destroy_command(command);
  return NULL;
}

void destroy_command(struct command *command) {
  release_image(command->image);
  free(command->arguments);
  free(command->values);
  free(command);
}
