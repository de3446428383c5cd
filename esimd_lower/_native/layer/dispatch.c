/* The entry points by which the OpenCL loader puts this layer between a program and the runtime. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "opencl.h"

#include <CL/cl_layer.h>

cl_icd_dispatch next;
struct settings settings;

static cl_icd_dispatch overrides;

cl_int answer(const void *value, size_t size, size_t room, void *out, size_t *size_out) {
  if (out && room < size) return CL_INVALID_VALUE;
  if (out) memcpy(out, value, size);
  if (size_out) *size_out = size;
  return CL_SUCCESS;
}

static void *find_extension(cl_platform_id platform, const char *name) {
  void *real = next.clGetExtensionFunctionAddressForPlatform(platform, name);
  const struct extension *lists[] = {program_extensions, device_global_extensions, kernel_extensions,
                                     launch_extensions,  allocation_extensions,    ordering_extensions};
  for (size_t list = 0; real && list < LENGTH(lists); list++)
    for (const struct extension *row = lists[list]; row->name; row++)
      if (strcmp(row->name, name) == 0) {
        static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
        take_lock(&lock); /* it is set once, as other threads may be calling through it */
        if (row->real && !*(void **)row->real) *(void **)row->real = real;
        drop_lock();
        return row->ours;
      }
  return real;
}

/* A copy, as the program may change its environment. Null if unset or empty. */
static const char *setting(const char *name) {
  const char *value = getenv(name);
  return value && *value ? format("%s", value) : NULL;
}

static void read_settings(void) {
  const char *check = getenv("ESIMD_RUN_CHECK"), *mode = getenv("ESIMD_RUN_MODE"),
             *facts = getenv("ESIMD_RUN_GPU");
  struct gpu *gpu = &settings.gpu;
  settings.device = setting("ESIMD_RUN_DEVICE");
  settings.is_debugged = setting("ESIMD_RUN_DEBUG");
  settings.standby = setting("ESIMD_RUN_STANDBY");
  settings.seed = setting("ESIMD_RUN_SEED");
  settings.target = (struct target){setting("ESIMD_RUN_PYTHON"),         setting("ESIMD_RUN_OPTIONS"),
                                    setting("ESIMD_RUN_CACHE"),          setting("ESIMD_RUN_FINDINGS"),
                                    check ? atoi(check) : CHECK_NOTHING, mode ? atoi(mode) : MODE_IR};
  if (!settings.target.python || !settings.target.folder || !facts ||
      sscanf(facts, "%31s %u %u %lu %u %u %u %u %u %zu %zu %zu %zu", gpu->name, &gpu->ip_version,
             &gpu->pci_id, &gpu->slm_bytes, &gpu->has_double, &gpu->has_dpas, &gpu->eus,
             &gpu->eus_per_sub_slice, &gpu->threads_per_eu, &gpu->smallest_sub_group, &gpu->threads[0],
             &gpu->threads[1], &gpu->work_items) != 13)
    die("this OpenCL layer must be started by esimd-run");
  settings.findings = open_findings(settings.target.folder);
}

ESIMD_EXPORT cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *out, size_t *size_out) {
  static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (name == CL_LAYER_API_VERSION) return answer(&version, sizeof version, room, out, size_out);
  if (name == CL_LAYER_NAME) return answer("esimd-run", sizeof "esimd-run", room, out, size_out);
  return CL_INVALID_VALUE;
}

ESIMD_EXPORT cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *entries_out,
                                const cl_icd_dispatch **dispatch_out) {
  const cl_uint needed = offsetof(cl_icd_dispatch, clSetProgramSpecializationConstant) / sizeof(void *) + 1;
  if (entries < needed) return CL_INVALID_VALUE;
  /* A process may hold two loaders, such as pyopencl's and SYCL's. Both lead to the one runtime. */
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  take_lock(&lock);
  if (!settings.target.python) {
    memcpy(&next, target, needed * sizeof(void *));
    read_settings();
    overrides = next;
    overrides.clGetExtensionFunctionAddressForPlatform = find_extension;
    override_device(&overrides);
    override_programs(&overrides);
    override_kernels(&overrides);
    override_kernel_queries(&overrides);
    override_launches(&overrides);
    if (settings.target.check) override_ordering(&overrides);
  }
  drop_lock();
  *entries_out = needed;
  *dispatch_out = &overrides;
  return CL_SUCCESS;
}
