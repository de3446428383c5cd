/* The entry points by which the OpenCL loader puts this layer between a program and the runtime. */
#include "opencl/opencl.h"

#include <CL/cl_layer.h>

cl_icd_dispatch below;
struct settings settings;
struct bytes device_answers;

cl_int answer(const void *value, size_t size, size_t room, void *out, size_t *size_out) {
  if (out && room < size) return CL_INVALID_VALUE;
  if (out) memcpy(out, value, size);
  if (size_out) *size_out = size;
  return CL_SUCCESS;
}

void *runtime_extension(cl_device_id device, const char *name) {
  cl_platform_id platform = NULL;
  next.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
  return next.clGetExtensionFunctionAddressForPlatform(platform, name);
}

static void *find_extension(cl_platform_id platform, const char *name) {
  static struct lock lock; /* `real` is set once, as other threads may be calling through it */
  void *real = next.clGetExtensionFunctionAddressForPlatform(platform, name);
  const struct extension *lists[] = {program_extensions, kernel_extensions, usm_extensions,
                                     command_extensions, graph_extensions};
  HOLD(&lock);
  for (size_t list = 0; real && list < LENGTH(lists); list++)
    for (const struct extension *row = lists[list]; row->name; row++) {
      if (strcmp(row->name, name)) continue;
      if (row->real && !*(void **)row->real) *(void **)row->real = real;
      return row->ours;
    }
  return real;
}

/* From activation.py. A copy, as the program may change its environment. */
static const char *variable(const char *name) {
  if (!getenv(name)) die(FAILURE_NOT_STARTED);
  return interned(getenv(name));
}

static void read_settings(void) {
  process.server = variable("ESIMD_RUN_SERVER"), process.folder = variable("ESIMD_RUN_FINDINGS");
  process.findings = open_findings(process.folder);
  const char *options = variable("ESIMD_RUN_OPTIONS");
  device_answers =
      required(ASK(REQUEST_SETTINGS, text_bytes(options), text_bytes(variable("ESIMD_RUN_SEED"))));
  settings = *(struct settings *)read_string(&device_answers).data;
  settings.target.options = options, settings.device = read_string(&device_answers).data;
  process.checks = settings.target.checks, process.is_debugged = settings.is_debugged;
}

ESIMD_EXPORT cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *out, size_t *size_out) {
  static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (name == CL_LAYER_API_VERSION) return answer(&version, sizeof version, room, out, size_out);
  if (name == CL_LAYER_NAME) return answer("esimd-run", sizeof "esimd-run", room, out, size_out);
  return CL_INVALID_VALUE;
}

/* A process may hold two loaders, such as pyopencl's and SYCL's. Both lead to the one runtime. */
ESIMD_EXPORT cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *entries_out,
                                const cl_icd_dispatch **dispatch_out) {
  static struct lock lock = {.rank = RANK_COMMAND};
  static cl_icd_dispatch ours;
  const cl_uint needed = offsetof(cl_icd_dispatch, clSetProgramSpecializationConstant) / sizeof(void *) + 1;
  if (entries < needed) return CL_INVALID_VALUE;
  *entries_out = needed, *dispatch_out = &ours;
  HOLD(&lock);
  if (process.findings) return CL_SUCCESS;
  read_settings();
  ours = *(cl_icd_dispatch *)memcpy(&below, target, needed * sizeof(void *));
  ours.clGetExtensionFunctionAddressForPlatform = find_extension;
  override_device(&ours), override_programs(&ours), override_kernels(&ours), override_kernel_queries(&ours);
  override_launches(&ours);
  if (process.checks) override_commands(&ours), fail_at_exit_for(process.findings);
  return CL_SUCCESS;
}
