/* Builds a program that holds ESIMD code. Its kernels are only listed here, and translated when launched. */
#include <string.h>

#include "opencl.h"

static void read_outline(struct outline *kernel, struct bytes *rest) {
  pthread_mutex_init(&kernel->lock, NULL);
  kernel->symbol = read_string(rest).data;
  kernel->name = read_string(rest).data;
  kernel->argument_count = read_number(rest);
  kernel->arguments = allocate(kernel->argument_count, sizeof *kernel->arguments);
  for (struct argument *each = kernel->arguments; each < kernel->arguments + kernel->argument_count; each++) {
    each->kind = read_number(rest);
    each->size = read_number(rest);
    each->address = each->size ? kernel->value_bytes : 0;
    kernel->value_bytes += each->size;
    kernel->buffer_count += may_be_buffer(each->kind);
  }
  for (int d = 0; d < 3; d++) kernel->required_size[d] = read_number(rest);
  kernel->sub_group_size = read_number(rest);
  kernel->slm_size = read_number(rest);
}

static void build_remainder(struct image *image, cl_context context, struct bytes spirv) {
  cl_int status;
  image->remainder = next.clCreateProgramWithIL(context, spirv.data, spirv.size, &status);
  if (image->remainder) status = next.clBuildProgram(image->remainder, 0, NULL, "", NULL, NULL);
  if (status == CL_SUCCESS) return;
  char log[1 << 12] = "";
  if (image->remainder)
    next.clGetProgramBuildInfo(image->remainder, image->device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
  image->error =
      format("error: the CPU runtime cannot build the ordinary kernels (status %d)\n%s", status, log);
}

static char *copy_text(const char *text) { return format("%s", text ?: ""); }

struct image *build_image(const struct target *target, cl_context context, const char *options,
                          const struct bytes *inputs, unsigned count) {
  struct image *image = allocate(1, sizeof *image);
  image->references = 1;
  image->context = context;
  image->target = (struct target){copy_text(target->python),
                                  copy_text(target->options),
                                  copy_text(target->cache_prefix),
                                  copy_text(target->folder),
                                  target->check,
                                  target->mode};
  append_string(&image->inputs, options, target->mode != MODE_IR ? strlen(options) : 0);
  for (unsigned i = 0; i < count; i++) append_string(&image->inputs, inputs[i].data, inputs[i].size);
  struct bytes key = copy_bytes(target->options, strlen(target->options) + 1);
  append(&key, image->inputs.data, image->inputs.size);
  struct bytes rest = image->answer = translate(&image->target, "", WAY_IR, image->inputs, key);
  free(key.data);
  image->error = read_string(&rest).data;
  if (*image->error) return image;
  image->digest = read_string(&rest);
  image->is_binary = read_number(&rest);
  uint32_t kernel_count = read_number(&rest);
  image->kernels = allocate(kernel_count, sizeof *image->kernels);
  while (image->kernel_count < kernel_count) read_outline(&image->kernels[image->kernel_count++], &rest);
  struct bytes remainder = read_string(&rest);
  image->stubs = retain_stubs(&image->target, context, read_string(&rest), &image->device);
  if (!image->stubs) image->error = "error: the CPU runtime cannot build the kernels that start ours";
  else if (remainder.size) build_remainder(image, context, remainder);
  return image;
}

struct image *retain_image(struct image *image) {
  image->references++;
  return image;
}

void release_image(struct image *image) {
  if (!image || --image->references) return;
  for (uint32_t i = 0; i < image->kernel_count; i++) {
    forget_code(&image->kernels[i]);
    free(image->kernels[i].arguments);
  }
  if (image->remainder) next.clReleaseProgram(image->remainder);
  if (image->stubs) release_stubs(image->stubs);
  const struct target *target = &image->target;
  const void *owned[] = {target->python,     target->options,    target->cache_prefix, target->folder,
                         image->inputs.data, image->answer.data, image->kernels,       image};
  for (size_t i = 0; i < LENGTH(owned); i++) free((void *)owned[i]);
}
