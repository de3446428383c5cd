/* The CPU answers as an Intel GPU, because only then does SYCL offer ESIMD. */
#include <stdlib.h>
#include <string.h>

#include "opencl.h"

/* SYCL drops a GPU whose driver's version is not written as the GPU drivers write theirs. */
static const char driver_version[] = "26.27.39122";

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

static cl_int answer_name(cl_device_id device, size_t room, void *out, size_t *size_out) {
  char processor[256];
  cl_int status = next.clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof processor, processor, NULL);
  if (status != CL_SUCCESS) return status;
  char *name = format("CPU standing in for %s (%s)", settings.gpu.name, processor);
  status = answer(name, strlen(name) + 1, room, out, size_out);
  free(name);
  return status;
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

/* Without --device nothing is refused, so these are then the CPU's own. */
static cl_int get_limit(cl_device_id device, cl_device_info name, size_t room, void *out, size_t *size_out) {
  static const size_t sub_groups[] = {8, 16, 32};
  const struct gpu *gpu = &settings.gpu;
  size_t most = gpu->work_items, lacking = gpu->smallest_sub_group > sub_groups[0];
  switch (name) {
  case CL_DEVICE_LOCAL_MEM_SIZE:
    return answer(&gpu->slm_bytes, sizeof gpu->slm_bytes, room, out, size_out);
  case CL_DEVICE_MAX_WORK_GROUP_SIZE:
    return answer(&most, sizeof most, room, out, size_out);
  case CL_DEVICE_MAX_WORK_ITEM_SIZES:
    return answer((size_t[]){most, most, most}, 3 * sizeof most, room, out, size_out);
  case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
    return answer(sub_groups + lacking, sizeof sub_groups - lacking * sizeof(size_t), room, out, size_out);
  case CL_DEVICE_EXTENSIONS:
    if (!gpu->has_double) return answer_without_double(device, room, out, size_out);
    break;
  case CL_DEVICE_DOUBLE_FP_CONFIG:
    if (!gpu->has_double) return answer(&(cl_bitfield){0}, sizeof(cl_bitfield), room, out, size_out);
  }
  return next.clGetDeviceInfo(device, name, room, out, size_out);
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t room, void *out,
                              size_t *size_out) {
  static const cl_device_type type = CL_DEVICE_TYPE_GPU;
  const struct gpu *gpu = &settings.gpu;
  switch (name) {
  case CL_DEVICE_TYPE:
    return answer(&type, sizeof type, room, out, size_out);
  case CL_DEVICE_NAME:
    return answer_name(device, room, out, size_out);
  case CL_DRIVER_VERSION:
    return answer(driver_version, sizeof driver_version, room, out, size_out);
  case CL_DEVICE_IP_VERSION_INTEL:
    return answer(&gpu->ip_version, sizeof gpu->ip_version, room, out, size_out);
  case CL_DEVICE_ID_INTEL:
    return answer(&gpu->pci_id, sizeof gpu->pci_id, room, out, size_out);
  /* Libraries that generate their own machine code shape it by these. */
  case CL_DEVICE_MAX_COMPUTE_UNITS:
    return answer(&gpu->eus, sizeof gpu->eus, room, out, size_out);
  case CL_DEVICE_NUM_SLICES_INTEL:
    return answer(&(cl_uint){1}, sizeof(cl_uint), room, out, size_out);
  case CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL:
    return answer(&(cl_uint){gpu->eus / gpu->eus_per_sub_slice}, sizeof(cl_uint), room, out, size_out);
  case CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL:
    return answer(&gpu->eus_per_sub_slice, sizeof(cl_uint), room, out, size_out);
  case CL_DEVICE_NUM_THREADS_PER_EU_INTEL:
    return answer(&gpu->threads_per_eu, sizeof(cl_uint), room, out, size_out);
  case CL_DEVICE_FEATURE_CAPABILITIES_INTEL: {
    cl_bitfield has = CL_DEVICE_FEATURE_FLAG_DP4A_INTEL | gpu->has_dpas * CL_DEVICE_FEATURE_FLAG_DPAS_INTEL;
    return answer(&has, sizeof has, room, out, size_out);
  }
  case CL_DEVICE_HOST_UNIFIED_MEMORY:
    /* Or SYCL would run buffers in the host's own arrays, which lack the alignment that a GPU gives them. */
    if (settings.target.check) return answer(&(cl_bool){CL_FALSE}, sizeof(cl_bool), room, out, size_out);
  }
  return (settings.device ? get_limit : next.clGetDeviceInfo)(device, name, room, out, size_out);
}

void override_device(cl_icd_dispatch *table) {
  table->clGetDeviceIDs = get_devices;
  table->clCreateContextFromType = create_context;
  table->clGetDeviceInfo = get_device_info;
}
