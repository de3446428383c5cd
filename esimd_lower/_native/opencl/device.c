/* The CPU answers as an Intel GPU, because only then does SYCL offer ESIMD. */
#include <dlfcn.h>

#include "opencl/opencl.h"

static cl_device_type real_type(cl_device_type type) {
  return type & CL_DEVICE_TYPE_GPU ? type | CL_DEVICE_TYPE_CPU : type & ~(cl_device_type)CL_DEVICE_TYPE_CPU;
}

static cl_int get_devices(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *devices,
                          cl_uint *count) {
  if (type == CL_DEVICE_TYPE_CPU) {
    if (count) *count = 0;
    return CL_DEVICE_NOT_FOUND;
  }
  return next.clGetDeviceIDs(platform, real_type(type), room, devices, count);
}

static cl_context create_context(const cl_context_properties *properties, cl_device_type type,
                                 void (*notify)(const char *, const void *, size_t, void *), void *user_data,
                                 cl_int *error) {
  if (type == CL_DEVICE_TYPE_CPU) return fail_with(CL_DEVICE_NOT_FOUND, error);
  return next.clCreateContextFromType(properties, real_type(type), notify, user_data, error);
}

/* device_answers.py has those that differ from the CPU's. */
static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t room, void *out,
                              size_t *size_out) {
  struct bytes rest = device_answers;
  for (uint64_t left = read_number(&rest); left--;) {
    uint64_t question = read_number(&rest);
    struct bytes value = read_string(&rest);
    if (question == name) return answer(value.data, value.size, room, out, size_out);
  }
  return next.clGetDeviceInfo(device, name, room, out, size_out);
}

/* SYCL asks Unified Runtime, whose adapter for OpenCL does not pass this question on. The numbers are those
   of its release 0.12. */
ESIMD_EXPORT int urDeviceGetInfo(void *device, int name, size_t room, void *out, size_t *size_out) {
  enum { EU_SIMD_WIDTH = 91, UNSUPPORTED = 54 };
  void *loader = dlopen("libur_loader.so.0", RTLD_NOW | RTLD_NOLOAD) ?: RTLD_NEXT;
  int status = ((typeof(&urDeviceGetInfo))dlsym(loader, __func__))(device, name, room, out, size_out);
  if (status != UNSUPPORTED || name != EU_SIMD_WIDTH || !dlvsym(loader, __func__, "LIBUR_LOADER_0.12"))
    return status;
  return answer(&(uint32_t){settings.eu_width}, sizeof(uint32_t), room, out, size_out) ? status : 0;
}

bool is_too_large(size_t allocation) {
  return settings.allocation_limit && allocation > settings.allocation_limit;
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *error) {
  if (is_too_large(size)) return fail_with(CL_INVALID_BUFFER_SIZE, error);
  return next.clCreateBuffer(context, flags, size, host, error);
}

void override_device(cl_icd_dispatch *table) {
  table->clGetDeviceIDs = get_devices;
  table->clCreateContextFromType = create_context;
  table->clGetDeviceInfo = get_device_info;
  table->clCreateBuffer = create_buffer;
}
