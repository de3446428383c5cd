/* What launch.py calls. In a Python process the layer stands beside the loader, not behind it: the loader
   may be running already, and other users of OpenCL should see the CPU as it is. */
#include "opencl.h"

ESIMD_EXPORT void esimd_build(struct embedded_program *program, cl_context context, struct target target,
                              const char *options, struct bytes input) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  take_lock(&lock);
  /* Each object of an installable OpenCL runtime starts with that runtime's functions. */
  if (!next.clCreateKernel) next = **(cl_icd_dispatch **)context;
  is_in_python = true;
  drop_lock();
  ON_FAULT_RETURN(&program->error, );
  program->image = build_image(&target, context, options, &input, 1);
  program->error = program->image->error;
}

ESIMD_EXPORT void esimd_release(struct embedded_program *program) { release_image(program->image); }

struct prepared {
  struct findings *findings;
  cl_kernel handle;
  struct command *command; /* null for an ordinary kernel */
};

static cl_int prepare(const struct embedded_program *program, struct embedded_launch *request,
                      struct prepared *made) {
  ON_FAULT_RETURN(&request->fault, CL_OUT_OF_HOST_MEMORY);
  made->findings = open_findings(request->findings_folder);
  cl_int status;
  if (!(made->handle = create_kernel_of(NULL, program->image, request->symbol, &status))) return status;
  const struct bytes *arguments = request->arguments;
  for (cl_uint i = 0; i < request->argument_count; request->arguments_set = ++i)
    if ((status = set_kernel_argument(made->handle, i, arguments[i].size, arguments[i].data))) return status;
  struct kernel *kernel = find_record(made->handle);
  struct ranges ranges = {request->dimensions, request->offset, request->global_size, request->local_size};
  if (kernel) made->command = create_command(kernel, ranges, made->findings, &request->fault, &status);
  if (status == KERNEL_REFUSED || status == CL_OUT_OF_RESOURCES) request->refusal = esimd_take_refusal();
  return status;
}

static cl_int run(const struct embedded_launch *request, const struct prepared *made) {
  cl_event event;
  cl_int status =
      made->command
          ? enqueue_command(request->queue, made->handle, made->command, 0, NULL, &event)
          : next.clEnqueueNDRangeKernel(request->queue, made->handle, request->dimensions, request->offset,
                                        request->global_size, request->local_size, 0, NULL, &event);
  if (status != CL_SUCCESS) return status;
  status = wait_in_python(event);
  next.clReleaseEvent(event);
  return status;
}

ESIMD_EXPORT cl_int esimd_launch(const struct embedded_program *program, struct embedded_launch *request) {
  struct prepared made = {0};
  cl_int status = prepare(program, request, &made) ?: run(request, &made);
  if (made.command) destroy_command(made.command);
  if (made.handle) release_kernel(made.handle);
  if (made.findings) close_findings(made.findings);
  return status;
}
