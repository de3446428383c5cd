/* Builds a program of ours. Its kernels are only listed here, and translated when launched. */
#include <stdatomic.h>

#include "opencl/opencl.h"

void add_input(struct bytes *inputs, const char *options, struct bytes constants, struct bytes code) {
  append_string(inputs, options, text_bytes(options).size);
  append_string(inputs, constants.data, constants.size);
  append_string(inputs, code.data, code.size);
}

static void find_variables(struct image *image) {
  cl_int (*locate)(cl_device_id, cl_program, const char *, size_t *, void **) =
      runtime_extension(image->device, "clGetDeviceGlobalVariablePointerINTEL");
  struct variable *each = image->module.variables;
  for (size_t left = image->module.variable_count; locate && left--; each++)
    locate(image->device, image->remainder, each->name, &each->size, &each->address);
}

/* Of one or more images in SPIR-V. */
static cl_program build_in_runtime(const struct image *image, struct bytes rest, cl_int *status) {
  size_t count = read_number(&rest), made = 0;
  cl_program *parts = allocate(count + 1, sizeof *parts), whole = NULL;
  for (*status = CL_SUCCESS; made < count && !*status; made++) {
    struct bytes spirv = read_string(&rest);
    if (!(parts[made] = next.clCreateProgramWithIL(image->context, spirv.data, spirv.size, status))) break;
    *status = count == 1 ? next.clBuildProgram(whole = *parts, 0, NULL, "", NULL, NULL)
                         : next.clCompileProgram(parts[made], 0, NULL, "", 0, NULL, NULL, NULL, NULL);
  }
  if (!*status && count != 1)
    whole = next.clLinkProgram(image->context, 0, NULL, "", count, parts, NULL, NULL, status);
  while (count > 1 && made) next.clReleaseProgram(parts[--made]);
  return free(parts), whole;
}

/* Returns why it cannot be built, or null. */
static char *build_remainder(struct image *image) {
  const struct module *module = &image->module;
  struct bytes answer = required(ASK(REQUEST_REMAINDER, text_bytes(module->target.options), module->inputs));
  cl_int status;
  cl_program built = build_in_runtime(image, answer, &status), none = NULL;
  char log[1 << 12] = "";
  if (built && status)
    next.clGetProgramBuildInfo(built, image->device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
  if (built && (status || !atomic_compare_exchange_strong(&image->remainder, &none, built)))
    next.clReleaseProgram(built);
  free(answer.data);
  return status ? worded(RECORD(NO_REMAINDER, .NO_REMAINDER = {status}, .text = log)) : NULL;
}

cl_program remainder_of(struct image *image) {
  char *failure = image->remainder ? NULL : build_remainder(image);
  if (failure) refuse(failure), free(failure);
  return image->remainder;
}

struct image *build_image(struct target target, cl_context context, struct bytes inputs) {
  struct image *image = duplicate(&(struct image){.references = 1, .context = context}, sizeof *image);
  read_module(&image->module, target, inputs);
  if (*image->module.error) return image;
  char *failure = !(image->stubs = retain_stubs(context, &image->device)) ? worded(FINDING(NO_STUBS))
                  : image->module.needs_runtime                           ? build_remainder(image)
                                                                          : NULL;
  if (failure) image->module.error = interned(failure), free(failure);
  else find_variables(image);
  return image;
}

void release_image(struct image *image) {
  if (!image || --image->references) return;
  if (image->remainder) next.clReleaseProgram(image->remainder);
  if (image->stubs) release_stubs(image->context);
  close_module(&image->module);
  free(image);
}
