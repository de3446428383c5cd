/* Rejects the launches that the GPU's driver would, with the same codes. */
#include <inttypes.h>

#include "opencl.h"

size_t largest_group(const struct kernel *kernel, size_t on_cpu) {
  const struct gpu *gpu = &settings.gpu;
  if (!settings.device && !(kernel && kernel->image->is_binary && gpu->work_items)) return on_cpu;
  if (!kernel) return gpu->work_items;
  size_t most = gpu->threads[kernel->image->has_large_registers] * kernel->outline->sub_group_size;
  return most < gpu->work_items ? most : gpu->work_items;
}

static cl_int reject(cl_int code, const char *name, char *problem) {
  char *message = format("error: in kernel '%s': %s", name, problem);
  refuse(message);
  free(message), free(problem);
  return code;
}

cl_int check_group_size(const struct kernel *kernel, const char *name, size_t size) {
  size_t most = largest_group(kernel, size);
  if (size <= most) return CL_SUCCESS;
  return reject(CL_INVALID_WORK_GROUP_SIZE, name,
                format("a group has %zu work-items, but %s allows it %zu%s", size,
                       settings.device ?: settings.gpu.name, most,
                       kernel && kernel->image->has_large_registers ? " with 256 registers" : ""));
}

cl_int check_slm_size(const char *name, uint64_t size) {
  uint64_t most = settings.device ? settings.gpu.slm_bytes : SLM_WINDOW;
  if (size <= most) return CL_SUCCESS;
  return reject(CL_OUT_OF_RESOURCES, name,
                format("%" PRIu64 " bytes of SLM are asked for, and the limit is %" PRIu64, size, most));
}

cl_int check_ordinary_launch(cl_kernel handle, cl_uint dimensions, const size_t *local) {
  if (!settings.device) return CL_SUCCESS;
  char name[4096] = "?";
  size_t size = 1;
  cl_ulong slm = 0;
  for (cl_uint d = 0; local && d < dimensions && d < 3; d++) size *= local[d];
  next.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
  next.clGetKernelWorkGroupInfo(handle, NULL, CL_KERNEL_LOCAL_MEM_SIZE, sizeof slm, &slm, NULL);
  return check_group_size(NULL, name, size) ?: check_slm_size(name, slm);
}
