/* The CPU answers as an Intel GPU, because only then does SYCL offer ESIMD. */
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

static cl_int answer_without_double(cl_device_id device, size_t room, void *out, size_t *size_out) {
  static const char unwanted[] = "cl_khr_fp64";
  char names[1 << 14];
  cl_int status = next.clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof names, names, NULL);
  if (status != CL_SUCCESS) return status;
  char *found = strstr(names, unwanted);
  if (found) memmove(found, found + strlen(unwanted), strlen(found + strlen(unwanted)) + 1);
  return answer(names, strlen(names) + 1, room, out, size_out);
}

/* device_answers.py has those that differ from the CPU's. */
static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t room, void *out,
                              size_t *size_out) {
  if (name == CL_DEVICE_EXTENSIONS && settings.lacks_double)
    return answer_without_double(device, room, out, size_out);
  struct bytes rest = device_answers;
  for (uint64_t left = read_number(&rest); left--;) {
    uint64_t question = read_number(&rest);
    struct bytes value = read_string(&rest);
    if (question == name) return answer(value.data, value.size, room, out, size_out);
  }
  return next.clGetDeviceInfo(device, name, room, out, size_out);
}

void override_device(cl_icd_dispatch *table) {
  table->clGetDeviceIDs = get_devices;
  table->clCreateContextFromType = create_context;
  table->clGetDeviceInfo = get_device_info;
}
