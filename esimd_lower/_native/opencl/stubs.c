/* The kernels of stubs.py, which all images of a context share. */
#include <stdio.h>

#include "opencl/opencl.h"

struct stubs {
  struct record record; /* of the context */
  cl_program program;
};

static cl_program build(cl_context context, cl_uint count, const cl_device_id *devices, struct bytes code) {
  const unsigned char *binaries[count];
  size_t sizes[count];
  for (cl_uint i = 0; i < count; i++) binaries[i] = (unsigned char *)code.data, sizes[i] = code.size;
  cl_program program = next.clCreateProgramWithBinary(context, count, devices, sizes, binaries, NULL, NULL);
  if (!program || next.clBuildProgram(program, 0, NULL, "", NULL, NULL) == CL_SUCCESS) return program;
  next.clReleaseProgram(program);
  return NULL;
}

/* The server has their machine code, and also their IR in case that does not suit this runtime. */
cl_program retain_stubs(cl_context context, cl_device_id *device) {
  cl_uint count = 1;
  next.clGetContextInfo(context, CL_CONTEXT_NUM_DEVICES, sizeof count, &count, NULL);
  cl_device_id devices[count];
  if (next.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, NULL)) return NULL;
  *device = devices[0];
  struct stubs *kept = retain_record(context), new = {0};
  if (kept) return kept->program;
  struct bytes answer = ask_server(REQUEST_STUBS, NULL, 0);
  for (struct bytes rest = answer; rest.size && !new.program;)
    new.program = build(context, count, devices, read_string(&rest));
  free(answer.data);
  if (!new.program) return NULL;
  struct stubs *own = duplicate(&new, sizeof new);
  if ((kept = add_record(&own->record, context)) != own) next.clReleaseProgram(own->program), free(own);
  return kept->program;
}

void release_stubs(cl_context context) {
  struct stubs *last = release_record(context);
  if (last) next.clReleaseProgram(last->program), free(last);
}

cl_kernel create_stub(cl_program stubs, uint32_t buffers, cl_int *error) {
  if (buffers > SURFACES) return fail_with(CL_INVALID_KERNEL, error);
  char name[16];
  snprintf(name, sizeof name, "stub%u", buffers = buffers > FEW_BUFFERS ? SURFACES : FEW_BUFFERS);
  cl_kernel stub = next.clCreateKernel(stubs, name, error);
  for (cl_uint i = 0; stub && i < buffers; i++)
    next.clSetKernelArg(stub, STUB_FIRST_BUFFER + i, sizeof(cl_mem), NULL);
  return stub;
}

cl_int aim_stub(cl_kernel stub, void *function, void *argument) {
  return next.clSetKernelArg(stub, STUB_FUNCTION, sizeof function, &function)
             ?: next.clSetKernelArg(stub, STUB_ARGUMENT, sizeof argument, &argument);
}
