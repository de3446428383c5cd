/* Has the runtime turn a translation's bitcode into machine code, which is cached too: for wide vectors
   this takes far longer than the translation. */
#include <cpuid.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "opencl.h"

static struct translation *build_failure(cl_program program, cl_device_id device, cl_int status) {
  size_t size = 0;
  if (program) next.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = allocate(size + 1, 1);
  if (program) next.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  char *message =
      format("error: the CPU runtime cannot build the translated kernels (status %d)\n%s", status, log);
  struct translation *failure = failed_translation(message);
  free(message);
  free(log);
  return failure;
}

static cl_program build(cl_context context, cl_uint count, const cl_device_id *devices, struct bytes code,
                        cl_int *status) {
  const unsigned char *binaries[count];
  size_t sizes[count];
  for (cl_uint i = 0; i < count; i++) {
    binaries[i] = (unsigned char *)code.data;
    sizes[i] = code.size;
  }
  cl_program program = next.clCreateProgramWithBinary(context, count, devices, sizes, binaries, NULL, status);
  if (program) *status = next.clBuildProgram(program, 0, NULL, "", NULL, NULL);
  return program;
}

/* The processor, the runtime's version and settings, and the code. */
static struct bytes machine_code_key(cl_device_id device, struct bytes bitcode) {
  struct bytes key = {0};
  const cl_device_info facts[] = {CL_DEVICE_NAME, CL_DRIVER_VERSION};
  for (size_t i = 0; i < sizeof facts / sizeof *facts; i++) {
    char text[256] = "";
    next.clGetDeviceInfo(device, facts[i], sizeof text - 1, text, NULL);
    append(&key, text, strlen(text) + 1);
  }
  unsigned features[4] = {0}; /* virtual machines give different processors one name */
  __get_cpuid_count(7, 0, &features[0], &features[1], &features[2], &features[3]);
  append(&key, features, sizeof features);
  for (char **variable = environ; *variable; variable++)
    if (strncmp(*variable, "CL_CONFIG_", strlen("CL_CONFIG_")) == 0)
      append(&key, *variable, strlen(*variable) + 1);
  append(&key, bitcode.data, bitcode.size);
  return key;
}

static void store_machine_code(struct bytes key, cl_program program) {
  struct bytes code = {0};
  if (next.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof code.size, &code.size, NULL) ||
      !code.size)
    return;
  code.data = allocate(code.size, 1);
  if (next.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof code.data, &code.data, NULL) == CL_SUCCESS)
    store_entry(key, code);
  free(code.data);
}

static cl_program build_with_cache(cl_context context, cl_device_id device, struct bytes bitcode,
                                   cl_int *status) {
  struct bytes key = machine_code_key(device, bitcode), code = load_entry(key);
  cl_program program = code.data ? build(context, 1, &device, code, status) : NULL;
  if (!program || *status != CL_SUCCESS) {
    if (program) next.clReleaseProgram(program);
    program = build(context, 1, &device, bitcode, status);
    if (*status == CL_SUCCESS) store_machine_code(key, program);
  }
  free(code.data);
  free(key.data);
  return program;
}

cl_program build_translation(cl_context context, struct translation **translation) {
  if (*(*translation)->error) return NULL;
  cl_uint count = 1;
  next.clGetContextInfo(context, CL_CONTEXT_NUM_DEVICES, sizeof count, &count, NULL);
  cl_device_id devices[count];
  cl_program program = NULL;
  cl_int status = next.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, NULL);
  if (status == CL_SUCCESS)
    program = count == 1 && settings.cache_prefix
                  ? build_with_cache(context, devices[0], (*translation)->bitcode, &status)
                  : build(context, count, devices, (*translation)->bitcode, &status);
  if (status == CL_SUCCESS) return program;
  release_translation(*translation);
  *translation = build_failure(program, devices[0], status);
  if (program) next.clReleaseProgram(program);
  return NULL;
}
