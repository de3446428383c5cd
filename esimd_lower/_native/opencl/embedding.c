/* What Python calls, and what it is told. */
#include <stdio.h>

#include "checks/host/host.h"
#include "opencl/opencl.h"

static _Thread_local char *refusal;

void refuse(const char *reason) {
  free(refusal), refusal = format("%s", reason);
  if (process.is_python) return;
  fprintf(stderr, COMMAND_PREFIX "%s\n", reason);
  record(process.findings, &FINDING(REFUSED), 0);
}

cl_int refuse_for(struct finding reason, cl_int status) {
  char *words = worded(reason);
  return refuse(words), free(words), status;
}

/* This thread's last. */
ESIMD_EXPORT const char *esimd_take_refusal(void) {
  static _Thread_local char *taken;
  free(taken);
  return taken = refusal, refusal = NULL, taken;
}

static cl_int wait_in_python(cl_event event) {
  begin_interruptible();
  cl_int status = next.clWaitForEvents(1, &event);
  return end_interruptible(), status;
}

/* For in_process.py, under which the layer is behind the loader as it is under esimd-run. */

static struct {
  int (*add_pending_call)(int (*)(void *), void *);
  int (*function)(void *);
  void *argument;
} listener;

ESIMD_EXPORT void esimd_enter_python(void) { process.is_python = true; }
ESIMD_EXPORT bool esimd_has_started(void) { return process.findings; } /* its settings are then fixed */
ESIMD_EXPORT bool esimd_restart_findings(bool is_due) {
  return process.findings && restart_findings(process.findings, is_due);
}

ESIMD_EXPORT void esimd_serve_tensors(void) { process.serves_tensors = true; }

/* The memory of an XPU's tensor is device USM, on which PyTorch's CPU kernels work too. */
ESIMD_EXPORT void esimd_open_to_host(const void *start) { open_to_host((uintptr_t)start); }

ESIMD_EXPORT void esimd_note_written(const void *start, size_t size) {
  if (process.checks & CHECK_UNINIT) mark_shadow(NULL, (uintptr_t)start, size, 0);
}

/* Takes `Py_AddPendingCall` and its arguments. It needs no interpreter lock, so any thread may submit. */
ESIMD_EXPORT void esimd_listen(void *add_pending_call, void *function, void *argument) {
  listener.add_pending_call = add_pending_call, listener.function = function, listener.argument = argument;
}

void finish_in_python(cl_event event) {
  wait_in_python(event);
  if (listener.argument && has_findings(process.findings))
    listener.add_pending_call(listener.function, listener.argument);
}

/* For launch.py, under which it stands beside the loader: that may be running already, and other users of
   OpenCL should see the CPU as it is. */

/* Each object of an installable OpenCL runtime starts with that runtime's functions. */
static void join_runtime(cl_context context, const char *server) {
  static struct lock lock = {.rank = RANK_COMMAND};
  HOLD(&lock);
  if (!below.clCreateKernel)
    below = **(cl_icd_dispatch **)context, process.server = interned(server), process.is_python = true;
}

ESIMD_EXPORT void esimd_build(struct embedded_program *program, cl_context context, const char *server,
                              struct target target, const char *options, struct bytes code) {
  join_runtime(context, server);
  ON_FAILURE_RETURN(&program->error, );
  struct bytes inputs = {0};
  add_input(&inputs, options, (struct bytes){0}, code);
  program->image = build_image(target, context, inputs);
  program->error = program->image->module.error;
}

ESIMD_EXPORT void esimd_release(struct embedded_program *program) { release_image(program->image); }

struct prepared {
  struct findings *findings;
  cl_kernel handle;
  struct command *command; /* null for an ordinary kernel */
};

static cl_int prepare(const struct embedded_program *program, struct embedded_launch *request,
                      struct prepared *made) {
  ON_FAILURE_RETURN(&request->failure, CL_OUT_OF_HOST_MEMORY);
  made->findings = open_findings(request->findings_folder);
  cl_int status;
  if (!(made->handle = create_kernel_of(NULL, program->image, request->symbol, made->findings, &status)))
    return request->refusal = status == KERNEL_REFUSED ? esimd_take_refusal() : NULL, status;
  const struct bytes *arguments = request->arguments;
  for (cl_uint i = 0; i < request->argument_count; request->arguments_set = ++i)
    if ((status = set_kernel_argument(made->handle, i, arguments[i].size, arguments[i].data))) return status;
  struct kernel *kernel = find_record(made->handle);
  struct ranges ranges = {request->dimensions, request->offset, request->global_size, request->local_size};
  if (kernel) made->command = create_command(kernel, ranges, made->findings, &request->failure, &status);
  else record(made->findings, &RECORD(UNCHECKED, .own.kernel = request->symbol), 0);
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
