/* Enqueues the stub in place of one of our kernels. */
#include "checks/host/host.h"
#include "opencl/opencl.h"

static const size_t one = 1;

/* Only a mapping tells where an image's pixels are. Each command waits for the one before it. */
static cl_int map_images(cl_command_queue queue, struct command *command, bool is_mapping, cl_event *last) {
  cl_int status = CL_SUCCESS;
  for (uint32_t i = 0; i < command->kernel->facts.argument_count && status == CL_SUCCESS; i++) {
    struct argument *image = &command->arguments[i];
    if (image->kind != ARGUMENT_IMAGE) continue;
    cl_event before = *last;
    const size_t origin[3] = {0}, region[3] = {image->row_bytes / image->pixel_bytes, image->rows, 1};
    if (is_mapping)
      image->address =
          (uintptr_t)next.clEnqueueMapImage(queue, image->memory, CL_FALSE, CL_MAP_READ | CL_MAP_WRITE,
                                            origin, region, &image->pitch, NULL, 1, &before, last, &status);
    else
      status = next.clEnqueueUnmapMemObject(queue, image->memory, (void *)image->address, 1, &before, last);
    if (status == CL_SUCCESS) next.clReleaseEvent(before);
  }
  return status;
}

cl_int enqueue_command(cl_command_queue queue, cl_kernel stub, struct command *command, WAITS) {
  size_t workers = command->workers;
  if (!has_images(command))
    return next.clEnqueueNDRangeKernel(queue, stub, 1, NULL, &workers, &one, count, after, event_out);
  cl_event mapped;
  cl_int status = next.clEnqueueMarkerWithWaitList(queue, count, after, &mapped);
  if (status != CL_SUCCESS) return status;
  status = map_images(queue, command, true, &mapped)
               ?: next.clEnqueueNDRangeKernel(queue, stub, 1, NULL, &workers, &one, 1, &mapped, event_out)
               ?: map_images(queue, command, false, event_out);
  next.clReleaseEvent(mapped);
  return status;
}

static void on_end_of_command(cl_event, cl_int, void *command) { destroy_command(command); }

static void on_progress(cl_event, cl_int status, void *suspect) {
  update_suspect((uintptr_t)suspect, status == CL_RUNNING ? RUNNING : ENDED);
}

static cl_int enqueue_ordinary(cl_command_queue queue, cl_kernel handle, struct ranges ranges, WAITS) {
  struct words *given = take_ordinary_arguments();
  cl_int status;
  const char *symbol = admit_ordinary_launch(handle, ranges, &status);
  if (!symbol) return free(given), status;
  struct enqueueing own = begin_enqueue(queue, count, after, IS_PLAIN);
  if (process.checks) record(process.findings, &RECORD(UNCHECKED, .own.kernel = symbol), 0);
  if (given)
    run_first(&own, define_reachable, given, offsetof(struct words, list[given->count])), free(given);
  void *suspect = (void *)add_suspect(symbol, ENQUEUED);
  status = next.clEnqueueNDRangeKernel(queue, handle, ranges.dimensions, ranges.offset, ranges.global, ranges.local, own.count, own.after, &own.event)
    ?: next.clSetEventCallback(own.event, CL_RUNNING, on_progress, suspect) ?: next.clSetEventCallback(own.event, CL_COMPLETE, on_progress, suspect);
  if (status != CL_SUCCESS) on_progress(NULL, status, suspect);
  return finish_enqueue(&own, status, false, event_out);
}

static cl_int enqueue_kernel(cl_command_queue queue, cl_kernel handle, cl_uint dimensions,
                             const size_t *offset, const size_t *global, const size_t *local, WAITS) {
  struct kernel *kernel = find_record(handle);
  struct ranges ranges = {dimensions, offset, global, local};
  if (!kernel) return enqueue_ordinary(queue, handle, ranges, count, after, event_out);
  cl_int status;
  struct command *command = create_command(kernel, ranges, process.findings, NULL, &status);
  if (!command) return status;
  struct enqueueing own = begin_enqueue(queue, count, after, IS_PLAIN);
  command->task = own.task;
  if ((status = enqueue_command(queue, handle, command, count, after, &own.event))) destroy_command(command);
  else status = next.clSetEventCallback(own.event, CL_COMPLETE, on_end_of_command, command);
  return finish_enqueue(&own, status, false, event_out);
}

static cl_int enqueue_task(cl_command_queue queue, cl_kernel handle, WAITS) {
  return enqueue_kernel(queue, handle, 1, NULL, &one, &one, count, after, event_out);
}

void override_launches(cl_icd_dispatch *table) {
  table->clEnqueueNDRangeKernel = enqueue_kernel;
  table->clEnqueueTask = enqueue_task;
}
