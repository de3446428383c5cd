/* Translated kernels and their arguments. OpenCL leaves it to the application to keep two threads from
   setting one kernel's arguments at once, so a record needs no lock. */
#include <stdlib.h>
#include <string.h>

#include "opencl.h"

static const struct kernel_description *describe(const struct translation *translation, const char *symbol) {
  for (uint32_t i = 0; translation && symbol && i < translation->kernel_count; i++)
    if (strcmp(translation->kernels[i].symbol, symbol) == 0) return &translation->kernels[i];
  return NULL;
}

static struct kernel *add_kernel(cl_kernel handle, cl_program program, struct translation *translation,
                                 const struct kernel_description *description) {
  struct kernel *kernel = allocate(1, sizeof *kernel);
  kernel->program = program;
  retain_program(program);
  kernel->translation = retain_translation(translation);
  kernel->description = description;
  kernel->argument_count = strlen(description->parameter_kinds);
  kernel->arguments = allocate(kernel->argument_count, sizeof *kernel->arguments);
  for (uint32_t i = 0; i < kernel->argument_count; i++)
    kernel->arguments[i].kind = description->parameter_kinds[i];
  add_record(&kernel->record, handle);
  return kernel;
}

cl_kernel create_kernel_of(cl_program known_as, cl_program runnable, struct translation *translation,
                           const char *symbol, cl_int *error) {
  const struct kernel_description *description = describe(translation, symbol);
  if (description && *description->refusal) {
    refuse(description->refusal);
    return fail_with(KERNEL_REFUSED, error);
  }
  cl_kernel handle = next.clCreateKernel(runnable, symbol, error);
  if (error && *error == CL_INVALID_KERNEL_DEFINITION) *error = KERNEL_REFUSED;
  if (handle && description) add_kernel(handle, known_as, translation, description);
  return handle;
}

static cl_kernel create_kernel(cl_program program, const char *symbol, cl_int *error) {
  struct translation *translation;
  cl_program runnable = runnable_program(program, &translation);
  return create_kernel_of(program, runnable, translation, symbol, error);
}

static cl_int create_all_kernels(cl_program program, cl_uint room, cl_kernel *handles, cl_uint *count_out) {
  struct translation *translation;
  cl_uint count = 0;
  cl_int status =
      next.clCreateKernelsInProgram(runnable_program(program, &translation), room, handles, &count);
  for (cl_uint i = 0; status == CL_SUCCESS && translation && handles && i < count; i++) {
    char *symbol = symbol_of(handles[i]);
    const struct kernel_description *description = describe(translation, symbol);
    if (description) add_kernel(handles[i], program, translation, description);
    free(symbol);
  }
  if (count_out) *count_out = count;
  return status;
}

static cl_kernel clone_kernel(cl_kernel handle, cl_int *error) {
  struct kernel *kernel = find_record(handle);
  cl_kernel clone = next.clCloneKernel(handle, error);
  if (kernel && clone)
    memcpy(add_kernel(clone, kernel->program, kernel->translation, kernel->description)->arguments,
           kernel->arguments, kernel->argument_count * sizeof *kernel->arguments);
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
    release_program(kernel->program);
    release_translation(kernel->translation);
    free(kernel->arguments);
    free(kernel);
  }
  return status;
}

static cl_int get_kernel_info(cl_kernel handle, cl_kernel_info name, size_t room, void *out,
                              size_t *size_out) {
  struct kernel *kernel = find_record(handle);
  if (kernel && name == CL_KERNEL_NUM_ARGS)
    return answer(&kernel->argument_count, sizeof kernel->argument_count, room, out, size_out);
  if (kernel && name == CL_KERNEL_PROGRAM)
    return answer(&kernel->program, sizeof kernel->program, room, out, size_out);
  return next.clGetKernelInfo(handle, name, room, out, size_out);
}

cl_int set_kernel_argument(cl_kernel handle, cl_uint index, size_t size, const void *value) {
  struct kernel *kernel = find_record(handle);
  if (!kernel) return next.clSetKernelArg(handle, index, size, value);
  if (index >= kernel->argument_count) return CL_INVALID_ARG_INDEX;
  struct argument *argument = &kernel->arguments[index];
  if (argument->kind == ARGUMENT_LOCAL) { /* the kernel takes an offset, which is set at the launch */
    if (value) return CL_INVALID_ARG_VALUE;
    argument->size = size;
    return CL_SUCCESS;
  }
  cl_int status = next.clSetKernelArg(handle, index, size, value);
  if (status != CL_SUCCESS || argument->kind == ARGUMENT_VALUE) return status;
  cl_mem buffer = NULL;
  if (value) memcpy(&buffer, value, sizeof buffer);
  *argument = (struct argument){.kind = argument->kind, .is_buffer = buffer != NULL};
  return buffer ? next.clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof argument->size, &argument->size, NULL)
                : status;
}

static cl_int set_pointer(clSetKernelArgMemPointerINTEL_fn set, cl_kernel handle, cl_uint index,
                          const void *pointer) {
  struct kernel *kernel = find_record(handle);
  if (kernel && index >= kernel->argument_count) return CL_INVALID_ARG_INDEX;
  cl_int status = set(handle, index, pointer);
  if (kernel && status == CL_SUCCESS)
    kernel->arguments[index] =
        (struct argument){.kind = kernel->arguments[index].kind, .address = (uintptr_t)pointer};
  return status;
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
  table->clGetKernelInfo = get_kernel_info;
  table->clSetKernelArg = set_kernel_argument;
  table->clSetKernelArgSVMPointer = set_svm_pointer;
}

const struct extension kernel_extensions[] = {
    {"clSetKernelArgMemPointerINTEL", set_usm_pointer, &real_set_usm_pointer},
    {0},
};
