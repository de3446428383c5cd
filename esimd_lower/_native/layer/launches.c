/* Enqueues the stub in place of one of our kernels. */
#include "opencl.h"

static const size_t one = 1;

/* Only a mapping tells where an image's pixels are. Each command waits for the one before it. */
static cl_int map_images(cl_command_queue queue, struct command *command, bool is_mapping, cl_event *last) {
  cl_int status = CL_SUCCESS;
  for (uint32_t i = 0; i < command->argument_count && status == CL_SUCCESS; i++) {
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

static bool has_images(const struct command *command) {
  for (uint32_t i = 0; i < command->argument_count; i++)
    if (command->arguments[i].kind == ARGUMENT_IMAGE) return true;
  return false;
}

cl_int enqueue_command(cl_command_queue queue, cl_kernel stub, struct command *command, cl_uint count,
                       const cl_event *after, cl_event *event) {
  size_t workers = command->workers;
  if (!has_images(command))
    return next.clEnqueueNDRangeKernel(queue, stub, 1, NULL, &workers, &one, count, after, event);
  cl_event mapped;
  cl_int status = next.clEnqueueMarkerWithWaitList(queue, count, after, &mapped);
  if (status != CL_SUCCESS) return status;
  status = map_images(queue, command, true, &mapped)
               ?: next.clEnqueueNDRangeKernel(queue, stub, 1, NULL, &workers, &one, 1, &mapped, event)
               ?: map_images(queue, command, false, event);
  next.clReleaseEvent(mapped);
  return status;
}

static void on_end_of_command(cl_event event, cl_int status, void *command) {
  (void)event, (void)status;
  destroy_command(command);
}

static void on_end_of_ordinary(cl_event event, cl_int status, void *watch) {
  (void)event, (void)status;
  end_watch(watch);
}

static cl_int enqueue_kernel(cl_command_queue queue, cl_kernel handle, cl_uint dimensions,
                             const size_t *offset, const size_t *global, const size_t *local, cl_uint count,
                             const cl_event *after, cl_event *event_out) {
  struct kernel *kernel = find_record(handle);
  struct ranges ranges = {dimensions, offset, global, local};
  struct command *command = NULL;
  struct watch *watch = NULL;
  cl_int status;
  if (kernel) command = create_command(kernel, ranges, settings.findings, NULL, &status);
  else status = check_ordinary_launch(handle, dimensions, local);
  if (status != CL_SUCCESS) return status;
  struct enqueueing own = begin_enqueue(queue, count, after, IS_PLAIN);
  if (command) {
    command->task = own.task;
    status = enqueue_command(queue, handle, command, count, after, &own.event);
  } else {
    note_ordinary_launch(&own, (watch = begin_watch(handle, false))->symbol);
    status = next.clEnqueueNDRangeKernel(queue, handle, dimensions, offset, global, local, own.count,
                                         own.after, &own.event);
    if (status == CL_SUCCESS) watch->event = own.event;
  }
  __auto_type on_end = command ? on_end_of_command : on_end_of_ordinary;
  void *subject = command ? (void *)command : watch;
  if (status == CL_SUCCESS) status = next.clSetEventCallback(own.event, CL_COMPLETE, on_end, subject);
  else on_end(NULL, status, subject);
  return finish_enqueue(&own, status, false, event_out);
}

static cl_int enqueue_task(cl_command_queue queue, cl_kernel handle, cl_uint count, const cl_event *after,
                           cl_event *event_out) {
  return enqueue_kernel(queue, handle, 1, NULL, &one, &one, count, after, event_out);
}

/* The functions of cl_khr_command_buffer have changed their types between releases, hence `void *`. */
static cl_int (*real_record_kernel)(void *, cl_command_queue, const void *, cl_kernel, cl_uint,
                                    const size_t *, const size_t *, const size_t *, cl_uint, const void *,
                                    void *, void *);

/* A recorded command, as in a SYCL graph, may run any number of times. So it is never destroyed. */
static cl_int record_kernel(void *buffer, cl_command_queue queue, const void *properties, cl_kernel handle,
                            cl_uint dimensions, const size_t *offset, const size_t *global,
                            const size_t *local, cl_uint count, const void *after, void *point, void *node) {
  struct kernel *kernel = find_record(handle);
  if (!kernel) {
    cl_int status = check_ordinary_launch(handle, dimensions, local);
    if (status != CL_SUCCESS) return status;
    note_ordinary_launch(NULL, begin_watch(handle, true)->symbol);
    return real_record_kernel(buffer, queue, properties, handle, dimensions, offset, global, local, count,
                              after, point, node);
  }
  cl_int status;
  struct ranges ranges = {dimensions, offset, global, local};
  struct command *command = create_command(kernel, ranges, settings.findings, NULL, &status);
  if (!command) return status;
  if (has_images(command))
    return refuse("error: the CPU cannot run a kernel on images in a graph"), KERNEL_REFUSED;
  size_t workers = command->workers;
  return real_record_kernel(buffer, queue, properties, handle, 1, NULL, &workers, &one, count, after, point,
                            node);
}

void override_launches(cl_icd_dispatch *table) {
  table->clEnqueueNDRangeKernel = enqueue_kernel;
  table->clEnqueueTask = enqueue_task;
}

const struct extension launch_extensions[] = {
    {"clCommandNDRangeKernelKHR", record_kernel, &real_record_kernel},
    {0},
};
