/* Questions about one of our kernels, to which its stub would give the wrong answer. */
#include "opencl/opencl.h"

static cl_int get_info(cl_kernel handle, cl_kernel_info name, size_t room, void *out, size_t *size_out) {
  const struct kernel *kernel = find_record(handle);
  if (kernel && name == CL_KERNEL_FUNCTION_NAME)
    return answer(kernel->info->symbol, strlen(kernel->info->symbol) + 1, room, out, size_out);
  if (kernel && name == CL_KERNEL_NUM_ARGS)
    return answer(&(cl_uint){kernel->info->facts.argument_count}, sizeof(cl_uint), room, out, size_out);
  if (kernel && name == CL_KERNEL_PROGRAM)
    return answer(&kernel->program, sizeof(cl_program), room, out, size_out);
  return next.clGetKernelInfo(handle, name, room, out, size_out);
}

static cl_int get_group_info(cl_kernel handle, cl_device_id device, cl_kernel_work_group_info name,
                             size_t room, void *out, size_t *size_out) {
  const struct kernel *kernel = find_record(handle);
  if (kernel && name == CL_KERNEL_COMPILE_WORK_GROUP_SIZE)
    return answer(kernel->info->facts.required_size, 3 * sizeof(size_t), room, out, size_out);
  if (kernel && name == CL_KERNEL_LOCAL_MEM_SIZE)
    return answer(&(cl_ulong){kernel->info->facts.slm_size}, sizeof(cl_ulong), room, out, size_out);
  if (settings.limits.largest_group && name == CL_KERNEL_WORK_GROUP_SIZE)
    return answer(kernel ? &kernel->info->facts.largest_group : &settings.limits.largest_group,
                  sizeof(size_t), room, out, size_out);
  return next.clGetKernelWorkGroupInfo(handle, device, name, room, out, size_out);
}

static cl_int get_sub_group_info(cl_kernel handle, cl_device_id device, cl_kernel_sub_group_info name,
                                 size_t input_size, const void *input, size_t room, void *out,
                                 size_t *size_out) {
  const struct kernel *kernel = find_record(handle);
  size_t size = kernel ? sub_group_size(kernel->info) : 0, items = 1;
  if (kernel && name == CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL) size = kernel->info->facts.sub_group_size;
  if (kernel &&
      (name == CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE || name == CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL))
    return answer(&size, sizeof size, room, out, size_out);
  if (!kernel || name != CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE || !input)
    return next.clGetKernelSubGroupInfo(handle, device, name, input_size, input, room, out, size_out);
  for (size_t d = 0; d < input_size / sizeof(size_t); d++) items *= ((const size_t *)input)[d];
  return answer(&(size_t){(items + size - 1) / size}, sizeof(size_t), room, out, size_out);
}

void override_kernel_queries(cl_icd_dispatch *table) {
  table->clGetKernelInfo = get_info;
  table->clGetKernelWorkGroupInfo = get_group_info;
  table->clGetKernelSubGroupInfo = get_sub_group_info;
}
