/* Has the runtime turn a translation's bitcode into machine code. */
#include <stdlib.h>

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

cl_program build_translation(cl_context context, struct translation **translation) {
  if (*(*translation)->error) return NULL;
  cl_uint count = 1;
  next.clGetContextInfo(context, CL_CONTEXT_NUM_DEVICES, sizeof count, &count, NULL);
  cl_device_id devices[count];
  const unsigned char *binaries[count];
  size_t sizes[count];
  for (cl_uint i = 0; i < count; i++) {
    binaries[i] = (unsigned char *)(*translation)->bitcode.data;
    sizes[i] = (*translation)->bitcode.size;
  }
  cl_program program = NULL;
  cl_int status = next.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, NULL);
  if (status == CL_SUCCESS)
    program = next.clCreateProgramWithBinary(context, count, devices, sizes, binaries, NULL, &status);
  if (program) status = next.clBuildProgram(program, 0, NULL, "", NULL, NULL);
  if (status == CL_SUCCESS) return program;
  release_translation(*translation);
  *translation = build_failure(program, devices[0], status);
  if (program) next.clReleaseProgram(program);
  return NULL;
}
