/* Our kernels and their arguments. OpenCL leaves it to the application to keep two threads from setting one
   kernel's arguments at once, so a record needs no lock. */
#include "checks/host/host.h"
#include "opencl/opencl.h"

static void add_kernel(cl_kernel handle, struct kernel like) {
  const struct kernel_info *info = like.info;
  struct kernel *kernel = duplicate(&like, sizeof like);
  if (kernel->program) retain_program(kernel->program);
  kernel->image->references++;
  kernel->arguments = duplicate(like.arguments, info->facts.argument_count * sizeof *like.arguments);
  kernel->values = duplicate(like.values, info->facts.value_bytes);
  kernel->is_set = duplicate(like.is_set, info->facts.argument_count * sizeof(bool));
  add_record(&kernel->record, handle);
}

static cl_kernel create_own(cl_program known_as, struct image *image, struct kernel_info *info,
                            cl_int *error) {
  cl_kernel handle = create_stub(image->stubs, info->facts.buffer_count, error);
  if (handle)
    add_kernel(handle, (struct kernel){.program = known_as,
                                       .image = image,
                                       .info = info,
                                       .arguments = (struct argument *)info->arguments});
  return handle;
}

/* An ordinary kernel is translated now, as its arguments must go to whoever will run it. */
cl_kernel create_kernel_of(cl_program known_as, struct image *image, const char *symbol,
                           struct findings *findings, cl_int *error) {
  const char *declined = image ? image->module.declined : "";
  for (uint32_t i = 0; image && symbol && i < image->module.kernel_count; i++) {
    struct kernel_info *info = &image->module.kernels[i];
    if (strcmp(info->symbol, symbol)) continue;
    const struct translation *code = info->facts.is_ordinary ? translation_of(info, WAY_IR) : NULL;
    if (!code || !*code->error) return create_own(known_as, image, info, error);
    if (!remainder_of(image)) return refuse(code->error), fail_with(KERNEL_REFUSED, error);
    declined = code->reason;
  }
  if (*declined) record(findings, &RECORD(DECLINED, .own.kernel = symbol, .text = declined), 0);
  else if (image && !has_other_kernels(image)) return fail_with(CL_INVALID_KERNEL_NAME, error);
  cl_kernel handle = next.clCreateKernel(image ? image->remainder : known_as, symbol, error);
  if (error && *error == CL_INVALID_KERNEL_DEFINITION) *error = KERNEL_REFUSED;
  return handle;
}

static cl_kernel create_kernel(cl_program program, const char *symbol, cl_int *error) {
  return create_kernel_of(program, image_of(program), symbol, process.findings, error);
}

static cl_int create_all_kernels(cl_program program, cl_uint room, cl_kernel *handles, cl_uint *count_out) {
  struct image *image = image_of(program);
  if (!image) return next.clCreateKernelsInProgram(program, room, handles, count_out);
  cl_uint own = image->module.kernel_count, others = 0;
  cl_int status = handles && room < own ? CL_INVALID_VALUE : CL_SUCCESS;
  if (status == CL_SUCCESS && has_other_kernels(image))
    status = next.clCreateKernelsInProgram(image->remainder, handles ? room - own : 0,
                                           handles ? handles + own : NULL, &others);
  for (cl_uint i = 0; handles && status == CL_SUCCESS && i < own; i++)
    handles[i] = create_kernel(program, image->module.kernels[i].symbol, &status);
  if (count_out) *count_out = own + others;
  return status;
}

static cl_kernel clone_kernel(cl_kernel handle, cl_int *error) {
  struct kernel *kernel = find_record(handle);
  cl_kernel clone = next.clCloneKernel(handle, error);
  if (kernel && clone) add_kernel(clone, *kernel);
  return clone;
}

static cl_int retain_kernel(cl_kernel handle) {
  retain_record(handle);
  return next.clRetainKernel(handle);
}

cl_int release_kernel(cl_kernel handle) {
  struct kernel *kernel = release_record(handle);
  cl_int status = next.clReleaseKernel(handle);
  if (kernel) {
    if (kernel->program) release_program(kernel->program);
    release_image(kernel->image);
    free(kernel->arguments), free(kernel->values), free(kernel->is_set), free(kernel);
  }
  return status;
}

static cl_int set_stub_buffer(const struct kernel *kernel, cl_uint index, size_t size, const void *value) {
  cl_uint position = STUB_FIRST_BUFFER;
  while (index) position += may_be_buffer(kernel->arguments[--index].kind);
  return next.clSetKernelArg(kernel->record.handle, position, size, value);
}

static cl_int describe_image(struct argument *image) {
  size_t pixel_bytes = 0, width = 0, height = 0;
  cl_int status = next.clGetImageInfo(image->memory, CL_IMAGE_ELEMENT_SIZE, sizeof(size_t), &pixel_bytes, NULL)
                      ?: next.clGetImageInfo(image->memory, CL_IMAGE_WIDTH, sizeof width, &width, NULL)
                      ?: next.clGetImageInfo(image->memory, CL_IMAGE_HEIGHT, sizeof height, &height, NULL);
  image->pixel_bytes = pixel_bytes, image->row_bytes = width * pixel_bytes, image->rows = height ?: 1;
  return status;
}

static cl_int set_argument(struct kernel *kernel, cl_uint index, size_t size, const void *value) {
  struct argument *argument = &kernel->arguments[index];
  if (argument->kind == ARGUMENT_LOCAL)
    return argument->size = size, value ? CL_INVALID_ARG_VALUE : CL_SUCCESS;
  if (argument->kind == ARGUMENT_VALUE &&
      kernel->image->module.is_binary) { /* which may use only its start */
    if (!value) return argument->size ? CL_INVALID_ARG_VALUE : CL_SUCCESS;
    memcpy(memset(kernel->values + argument->address, 0, argument->size), value,
           size < argument->size ? size : argument->size);
    return CL_SUCCESS;
  }
  if (size != (argument->kind == ARGUMENT_VALUE ? argument->size : sizeof(cl_mem)))
    return CL_INVALID_ARG_SIZE;
  if (argument->kind == ARGUMENT_VALUE)
    return value ? memcpy(kernel->values + argument->address, value, size), CL_SUCCESS : CL_INVALID_ARG_VALUE;
  *argument = (struct argument){.kind = argument->kind};
  if (value) memcpy(&argument->memory, value, size);
  if (argument->kind == ARGUMENT_IMAGE) return describe_image(argument);
  cl_int status = set_stub_buffer(kernel, index, size, value);
  if (status != CL_SUCCESS || !argument->memory) return status;
  return next.clGetMemObjectInfo(argument->memory, CL_MEM_SIZE, sizeof argument->size, &argument->size, NULL);
}

cl_int set_kernel_argument(cl_kernel handle, cl_uint index, size_t size, const void *value) {
  struct kernel *kernel = find_record(handle);
  if (!kernel && process.checks & CHECK_UNINIT) note_ordinary_argument(value, size);
  if (!kernel && value && settings.parameter_limit && size > settings.parameter_limit)
    return hold_arguments(ordinary_symbol(handle), size);
  if (!kernel) return next.clSetKernelArg(handle, index, size, value);
  if (index >= kernel->info->facts.argument_count) return CL_INVALID_ARG_INDEX;
  cl_int status = set_argument(kernel, index, size, value);
  kernel->is_set[index] = status == CL_SUCCESS;
  return status;
}

static cl_int set_pointer(clSetKernelArgMemPointerINTEL_fn set, cl_kernel handle, cl_uint index,
                          const void *pointer) {
  struct kernel *kernel = find_record(handle);
  if (!kernel && process.checks & CHECK_UNINIT) note_ordinary_argument(&pointer, sizeof pointer);
  if (!kernel) return UNLOCKED(set)(handle, index, pointer);
  if (index >= kernel->info->facts.argument_count) return CL_INVALID_ARG_INDEX;
  struct argument *argument = &kernel->arguments[index];
  if (argument->kind == ARGUMENT_VALUE && kernel->image->module.is_binary)
    return set_kernel_argument(handle, index, sizeof pointer, &pointer);
  if (!may_be_buffer(argument->kind)) return CL_INVALID_ARG_VALUE;
  if (argument->memory) set_stub_buffer(kernel, index, sizeof(cl_mem), NULL);
  *argument = (struct argument){.kind = argument->kind, .address = (uintptr_t)pointer};
  kernel->is_set[index] = true;
  return CL_SUCCESS;
}

static clSetKernelArgMemPointerINTEL_fn real_set_usm_pointer;

static cl_int set_usm_pointer(cl_kernel handle, cl_uint index, const void *pointer) {
  return set_pointer(real_set_usm_pointer, handle, index, pointer);
}

static cl_int set_svm_pointer(cl_kernel handle, cl_uint index, const void *pointer) {
  return set_pointer(next.clSetKernelArgSVMPointer, handle, index, pointer);
}

void override_kernels(cl_icd_dispatch *table) {
  table->clCreateKernel = create_kernel;
  table->clCreateKernelsInProgram = create_all_kernels;
  table->clCloneKernel = clone_kernel;
  table->clRetainKernel = retain_kernel;
  table->clReleaseKernel = release_kernel;
  table->clSetKernelArg = set_kernel_argument;
  table->clSetKernelArgSVMPointer = set_svm_pointer;
}

const struct extension kernel_extensions[] = {
    {"clSetKernelArgMemPointerINTEL", set_usm_pointer, &real_set_usm_pointer},
    {0},
};
