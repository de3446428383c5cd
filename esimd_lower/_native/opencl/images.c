/* Builds a program that holds ESIMD code. Its kernels are only listed here, and translated when launched. */
#include "opencl/opencl.h"

void add_input(struct bytes *inputs, const char *options, struct bytes constants, struct bytes code) {
  append_string(inputs, options, text_bytes(options).size);
  append_string(inputs, constants.data, constants.size);
  append_string(inputs, code.data, code.size);
}

static void fail(struct module *module, struct finding reason) {
  char *words = worded(reason);
  module->error = interned(words), free(words);
}

static void find_variables(struct image *image) {
  cl_int (*locate)(cl_device_id, cl_program, const char *, size_t *, void **) =
      runtime_extension(image->device, "clGetDeviceGlobalVariablePointerINTEL");
  struct variable *each = image->module.variables;
  for (size_t left = image->module.variable_count; locate && left--; each++)
    locate(image->device, image->remainder, each->name, &each->size, &each->address);
}

static void build_remainder(struct image *image, struct bytes spirv) {
  cl_int status;
  image->remainder = next.clCreateProgramWithIL(image->context, spirv.data, spirv.size, &status);
  if (image->remainder) status = next.clBuildProgram(image->remainder, 0, NULL, "", NULL, NULL);
  if (status == CL_SUCCESS) return find_variables(image);
  char log[1 << 12] = "";
  if (image->remainder)
    next.clGetProgramBuildInfo(image->remainder, image->device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
  fail(&image->module, RECORD(NO_REMAINDER, .NO_REMAINDER = {status}, .text = log));
}

struct image *build_image(struct target target, cl_context context, struct bytes inputs) {
  struct image *image = duplicate(&(struct image){.references = 1, .context = context}, sizeof *image);
  read_module(&image->module, target, inputs);
  if (*image->module.error) return image;
  if (!(image->stubs = retain_stubs(context, &image->device))) fail(&image->module, FINDING(NO_STUBS));
  else if (image->module.remainder.size) build_remainder(image, image->module.remainder);
  return image;
}

void release_image(struct image *image) {
  if (!image || --image->references) return;
  if (image->remainder) next.clReleaseProgram(image->remainder);
  if (image->stubs) release_stubs(image->context);
  close_module(&image->module);
  free(image);
}
