/* Shows the checks each command that goes into a queue, and each way in which the host waits for one. */
#include "opencl.h"

struct enqueueing begin_enqueue(cl_command_queue queue, cl_uint count, const cl_event *after,
                                enum fencing fencing) {
  if (settings.serves_tensors) locate_tensors();
  return (struct enqueueing){queue, count, after, begin_task(queue, count, after, fencing), NULL, NULL};
}

void run_first(struct enqueueing *command, void (*function)(void *), void *argument, size_t size) {
  if (next.clEnqueueNativeKernel(command->queue, function, argument, size, 0, NULL, NULL, command->count,
                                 command->after, &command->prelude) == CL_SUCCESS)
    command->count = 1, command->after = &command->prelude;
  else function(argument);
}

cl_int finish_enqueue(struct enqueueing *command, cl_int status, bool is_blocking, cl_event *event_out) {
  if (command->prelude) next.clReleaseEvent(command->prelude);
  if (status == CL_SUCCESS && settings.serves_tensors)
    is_blocking = true, wait_in_python(command->event), tell_python_of_findings();
  return end_enqueue(command->task, status, command->event, is_blocking, event_out);
}

/* On x86-64 all these parameters are passed alike, whatever their types. */
typedef uintptr_t word;
#define WORDS_0(prefix)
#define WORDS_2(prefix) prefix a, prefix b,
#define WORDS_3(prefix) WORDS_2(prefix) prefix c,
#define WORDS_5(prefix) WORDS_3(prefix) prefix d, prefix e,
#define WORDS_7(prefix) WORDS_5(prefix) prefix f, prefix g,
#define WORDS_9(prefix) WORDS_7(prefix) prefix h, prefix i,
#define WORDS_10(prefix) WORDS_9(prefix) prefix j,
#define WAITS cl_uint count, const cl_event *after, cl_event *event_out

/* For a function that takes a queue, `n` other parameters, and the usual three. */
#define ORDERED(name, real, n, fencing, is_blocking)                                                         \
  static cl_int name(cl_command_queue queue, WORDS_##n(word) WAITS) {                                        \
    cl_int (*function)(cl_command_queue, WORDS_##n(word) WAITS) = (void *)real;                              \
    struct enqueueing command = begin_enqueue(queue, count, after, fencing);                                 \
    cl_int status = function(queue, WORDS_##n() count, after, &command.event);                               \
    return finish_enqueue(&command, status, is_blocking, event_out);                                         \
  }
#define MAPPING(name, real, n)                                                                               \
  static void *name(cl_command_queue queue, WORDS_##n(word) WAITS, cl_int *error) {                          \
    void *(*function)(cl_command_queue, WORDS_##n(word) WAITS, cl_int *) = (void *)real;                     \
    struct enqueueing command = begin_enqueue(queue, count, after, IS_PLAIN);                                \
    cl_int status;                                                                                           \
    void *mapped = function(queue, WORDS_##n() count, after, &command.event, &status);                       \
    finish_enqueue(&command, status, (cl_bool)b, event_out);                                                 \
    return fail_with(status, error), mapped;                                                                 \
  }

static void *real_migrate, *real_advise;

ORDERED(mark, next.clEnqueueMarkerWithWaitList, 0, IS_MARKER, false)
ORDERED(bar, next.clEnqueueBarrierWithWaitList, 0, IS_BARRIER, false)
ORDERED(write_buffer, next.clEnqueueWriteBuffer, 5, IS_PLAIN, (cl_bool)b)
ORDERED(copy_buffer, next.clEnqueueCopyBuffer, 5, IS_PLAIN, false)
ORDERED(fill_buffer, next.clEnqueueFillBuffer, 5, IS_PLAIN, false)
ORDERED(write_rectangle, next.clEnqueueWriteBufferRect, 10, IS_PLAIN, (cl_bool)b)
ORDERED(copy_rectangle, next.clEnqueueCopyBufferRect, 9, IS_PLAIN, false)
ORDERED(write_image, next.clEnqueueWriteImage, 7, IS_PLAIN, (cl_bool)b)
ORDERED(copy_image, next.clEnqueueCopyImage, 5, IS_PLAIN, false)
ORDERED(unmap, next.clEnqueueUnmapMemObject, 2, IS_PLAIN, false)
ORDERED(migrate, real_migrate, 3, IS_PLAIN, false)
ORDERED(advise, real_advise, 3, IS_PLAIN, false)
MAPPING(map_buffer, next.clEnqueueMapBuffer, 5)
MAPPING(map_image, next.clEnqueueMapImage, 7)

/* The host's side of these three may be USM. */
static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool is_blocking, size_t offset,
                          size_t size, void *target, WAITS) {
  struct enqueueing command = begin_enqueue(queue, count, after, IS_PLAIN);
  if (is_usm_address(target)) check_transfer(&command, target, NULL, &size);
  cl_int status = next.clEnqueueReadBuffer(queue, buffer, is_blocking, offset, size, target, command.count,
                                           command.after, &command.event);
  return finish_enqueue(&command, status, is_blocking, event_out);
}

static cl_int read_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool is_blocking, const size_t *from,
                             const size_t *to, const size_t *region, size_t buffer_row, size_t buffer_slice,
                             size_t row, size_t slice, void *target, WAITS) {
  struct enqueueing command = begin_enqueue(queue, count, after, IS_PLAIN);
  if (to && region) note_rectangle_written(&command, target, to, region, row, slice);
  cl_int status =
      next.clEnqueueReadBufferRect(queue, buffer, is_blocking, from, to, region, buffer_row, buffer_slice,
                                   row, slice, target, command.count, command.after, &command.event);
  return finish_enqueue(&command, status, is_blocking, event_out);
}

static cl_int read_image(cl_command_queue queue, cl_mem image, cl_bool is_blocking, const size_t *from,
                         const size_t *pixels, size_t row, size_t slice, void *target, WAITS) {
  struct enqueueing command = begin_enqueue(queue, count, after, IS_PLAIN);
  size_t bytes;
  if (pixels && next.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof bytes, &bytes, NULL) == CL_SUCCESS)
    note_rectangle_written(&command, target, (size_t[3]){0},
                           (size_t[]){pixels[0] * bytes, pixels[1], pixels[2]}, row, slice);
  cl_int status = next.clEnqueueReadImage(queue, image, is_blocking, from, pixels, row, slice, target,
                                          command.count, command.after, &command.event);
  return finish_enqueue(&command, status, is_blocking, event_out);
}

static clEnqueueMemcpyINTEL_fn real_copy;
static clEnqueueMemFillINTEL_fn real_fill;
static cl_int (*real_replay)(cl_uint, cl_command_queue *, void *, WAITS);

static cl_int copy(cl_command_queue queue, cl_bool is_blocking, void *target, const void *source, size_t size,
                   WAITS) {
  struct enqueueing command = begin_enqueue(queue, count, after, IS_PLAIN);
  check_transfer(&command, target, source, &size);
  cl_int status =
      real_copy(queue, is_blocking, target, source, size, command.count, command.after, &command.event);
  return finish_enqueue(&command, status, is_blocking, event_out);
}

static cl_int fill(cl_command_queue queue, void *target, const void *pattern, size_t pattern_size,
                   size_t size, WAITS) {
  struct enqueueing command = begin_enqueue(queue, count, after, IS_PLAIN);
  check_transfer(&command, target, NULL, &size);
  cl_int status =
      real_fill(queue, target, pattern, pattern_size, size, command.count, command.after, &command.event);
  return finish_enqueue(&command, status, false, event_out);
}

static cl_int replay(cl_uint queue_count, cl_command_queue *queues, void *buffer, WAITS) {
  struct enqueueing command = begin_enqueue(queue_count ? *queues : NULL, count, after, IS_PLAIN);
  return finish_enqueue(&command, real_replay(queue_count, queues, buffer, count, after, &command.event),
                        false, event_out);
}

static cl_int wait_for_events(cl_uint count, const cl_event *events) {
  waiting_hosts++;
  cl_int status = next.clWaitForEvents(count, events);
  waiting_hosts--;
  for (cl_uint i = 0; events && i < count; i++) note_wait(NULL, events[i]);
  return status;
}

static cl_int finish(cl_command_queue queue) {
  waiting_hosts++;
  cl_int status = next.clFinish(queue);
  waiting_hosts--;
  note_wait(queue, NULL);
  return status;
}

static cl_int get_event_info(cl_event event, cl_event_info name, size_t room, void *out, size_t *size_out) {
  cl_int status = next.clGetEventInfo(event, name, room, out, size_out);
  if (!status && out && name == CL_EVENT_COMMAND_EXECUTION_STATUS && *(cl_int *)out <= CL_COMPLETE)
    note_wait(NULL, event);
  return status;
}

/* What the callback will do is not known, so it counts as a wait from now on. */
static cl_int set_callback(cl_event event, cl_int when, void (*callback)(cl_event, cl_int, void *),
                           void *data) {
  note_wait(NULL, event);
  return next.clSetEventCallback(event, when, callback, data);
}

void override_ordering(cl_icd_dispatch *table) {
#define OVERRIDE(name, ours) table->clEnqueue##name = (void *)ours
  OVERRIDE(MarkerWithWaitList, mark), OVERRIDE(BarrierWithWaitList, bar);
  OVERRIDE(ReadBuffer, read_buffer), OVERRIDE(WriteBuffer, write_buffer);
  OVERRIDE(CopyBuffer, copy_buffer), OVERRIDE(FillBuffer, fill_buffer);
  OVERRIDE(ReadBufferRect, read_rectangle), OVERRIDE(WriteBufferRect, write_rectangle);
  OVERRIDE(CopyBufferRect, copy_rectangle), OVERRIDE(CopyImage, copy_image);
  OVERRIDE(ReadImage, read_image), OVERRIDE(WriteImage, write_image);
  OVERRIDE(MapBuffer, map_buffer), OVERRIDE(MapImage, map_image), OVERRIDE(UnmapMemObject, unmap);
  table->clWaitForEvents = wait_for_events;
  table->clFinish = finish;
  table->clGetEventInfo = get_event_info;
  table->clSetEventCallback = set_callback;
}

const struct extension ordering_extensions[] = {
    {"clEnqueueMemcpyINTEL", copy, &real_copy},           {"clEnqueueMemFillINTEL", fill, &real_fill},
    {"clEnqueueMigrateMemINTEL", migrate, &real_migrate}, {"clEnqueueMemAdviseINTEL", advise, &real_advise},
    {"clEnqueueCommandBufferKHR", replay, &real_replay},  {0},
};
