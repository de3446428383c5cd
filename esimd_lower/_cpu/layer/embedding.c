/* What launch.py calls. In a Python process the layer stands beside the loader, not behind it: the loader
   may be running already, and other users of OpenCL should see the CPU as it is. */
#include <stdlib.h>

#include "opencl.h"

struct embedded_program {
  cl_program runnable; /* null if the translation has an error */
  struct translation *translation;
};

ESIMD_EXPORT struct embedded_program *esimd_build(cl_context context, char *stored, size_t size) {
  /* Each object of an installable OpenCL runtime starts with that runtime's functions. */
  if (!next.clCreateKernel) next = **(cl_icd_dispatch **)context;
  struct embedded_program *program = allocate(1, sizeof *program);
  program->translation = read_translation((struct bytes){stored, size});
  program->runnable = build_translation(context, &program->translation);
  return program;
}

ESIMD_EXPORT const char *esimd_build_error(const struct embedded_program *program) {
  return program->translation->error;
}

ESIMD_EXPORT void esimd_release(struct embedded_program *program) {
  if (program->runnable) next.clReleaseProgram(program->runnable);
  release_translation(program->translation);
  free(program);
}

struct embedded_launch {
  cl_command_queue queue;
  const char *symbol;
  const char *findings_folder;
  const size_t *offset, *global, *local;
  const struct bytes *arguments;
  cl_uint argument_count, dimensions;
  enum check_level check;
  cl_uint arguments_set; /* the answer to which argument was wrong */
  const char *refusal;
};

static cl_int run(cl_kernel handle, struct embedded_launch *request, struct findings *findings) {
  cl_int status = CL_SUCCESS;
  for (cl_uint i = 0; i < request->argument_count; request->arguments_set = ++i)
    if ((status = set_kernel_argument(handle, i, request->arguments[i].size, request->arguments[i].data)))
      return status;
  struct kernel *kernel = find_record(handle); /* null for an ordinary kernel */
  struct launch *launch =
      kernel ? begin_launch(kernel, request->dimensions, request->check, findings, &status) : NULL;
  if (status == CL_OUT_OF_RESOURCES) request->refusal = last_refusal();
  if (status != CL_SUCCESS) return status;
  size_t merged[3];
  const size_t *local =
      kernel ? merge_groups(kernel, launch, request->global, request->local, merged) : request->local;
  cl_event event;
  status = next.clEnqueueNDRangeKernel(request->queue, handle, request->dimensions, request->offset,
                                       request->global, local, 0, NULL, &event);
  if (status == CL_SUCCESS) {
    status = next.clWaitForEvents(1, &event);
    next.clReleaseEvent(event);
  }
  if (launch) end_launch(launch);
  return status;
}

ESIMD_EXPORT cl_int esimd_launch(const struct embedded_program *program, struct embedded_launch *request) {
  cl_int status;
  cl_kernel handle =
      create_kernel_of(program->runnable, program->runnable, program->translation, request->symbol, &status);
  if (status == KERNEL_REFUSED) request->refusal = last_refusal();
  if (!handle) return status;
  struct findings *findings = open_findings(request->findings_folder, false);
  status = run(handle, request, findings);
  close_findings(findings);
  release_kernel(handle);
  return status;
}
