/* Shows the checks each command that goes into a queue, and each way in which the host waits for one. */
#include "checks/host/host.h"
#include "opencl/opencl.h"

bool is_in_order(cl_command_queue queue) {
  cl_command_queue_properties properties = 0;
  next.clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
  return !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

struct enqueueing begin_enqueue(cl_command_queue queue, cl_uint count, const cl_event *after,
                                enum fencing fencing) {
  struct enqueueing command = {.queue = queue, .count = count, .after = after};
  if (process.serves_tensors) locate_tensors();
  if (process.checks)
    command.task = begin_task((struct submission){queue, is_in_order(queue) || (fencing && !count),
                                                  fencing == IS_BARRIER, count, (void *const *)after});
  return command;
}

void run_first(struct enqueueing *command, void (*function)(void *), void *argument, size_t size) {
  if (next.clEnqueueNativeKernel(command->queue, function, argument, size, 0, NULL, NULL, command->count,
                                 command->after, &command->prelude) == CL_SUCCESS)
    command->count = 1, command->after = &command->prelude;
  else function(argument);
}

static void on_end_of_task(cl_event, cl_int, void *task) { end_task((uintptr_t)task); }

/* The event is kept for as long as it names the task, lest another get its handle. */
static void follow_task(const struct enqueueing *command, bool is_blocking) {
  next.clRetainEvent(command->event);
  cl_event forgotten = name_task(command->task, command->event);
  if (forgotten) next.clReleaseEvent(forgotten);
  next.clSetEventCallback(command->event, CL_COMPLETE, on_end_of_task, (void *)command->task);
  if (is_blocking) note_event_wait(command->event, true);
  else if (process.checks & CHECK_RACES) next.clFlush(command->queue), let_end(command->task);
}

cl_int finish_enqueue(struct enqueueing *command, cl_int status, bool is_blocking, cl_event *event_out) {
  if (command->prelude) next.clReleaseEvent(command->prelude);
  if (status != CL_SUCCESS) return command->task ? cancel_task(command->task), status : status;
  if (process.serves_tensors) finish_in_python(command->event);
  if (command->task) follow_task(command, is_blocking || process.serves_tensors);
  if (event_out) *event_out = command->event;
  else next.clReleaseEvent(command->event);
  return status;
}

/* On x86-64 all these parameters are passed alike, whatever their types. */
typedef uintptr_t word;
#define WORDS_0(prefix)
#define WORDS_2(prefix) prefix a, prefix b,
#define WORDS_3(prefix) WORDS_2(prefix) prefix c,
#define WORDS_4(prefix) WORDS_3(prefix) prefix d,
#define WORDS_5(prefix) WORDS_4(prefix) prefix e,
#define WORDS_7(prefix) WORDS_5(prefix) prefix f, prefix g,
#define WORDS_9(prefix) WORDS_7(prefix) prefix h, prefix i,
#define WORDS_10(prefix) WORDS_9(prefix) prefix j,

/* For a function that takes a queue, `n` other parameters, and the usual three. */
#define ORDERED(name, real, n, fencing, is_blocking)                                                         \
  static cl_int name(cl_command_queue queue, WORDS_##n(word) WAITS) {                                        \
    cl_int (*function)(cl_command_queue, WORDS_##n(word) WAITS) = (void *)UNLOCKED(real);                    \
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
ORDERED(copy_buffer, next.clEnqueueCopyBuffer, 5, IS_PLAIN, false)
ORDERED(fill_buffer, next.clEnqueueFillBuffer, 5, IS_PLAIN, false)
ORDERED(write_rectangle, next.clEnqueueWriteBufferRect, 10, IS_PLAIN, (cl_bool)b)
ORDERED(copy_rectangle, next.clEnqueueCopyBufferRect, 9, IS_PLAIN, false)
ORDERED(write_image, next.clEnqueueWriteImage, 7, IS_PLAIN, (cl_bool)b)
ORDERED(copy_image, next.clEnqueueCopyImage, 5, IS_PLAIN, false)
ORDERED(fill_image, next.clEnqueueFillImage, 4, IS_PLAIN, false)
ORDERED(copy_to_image, next.clEnqueueCopyBufferToImage, 5, IS_PLAIN, false)
ORDERED(copy_from_image, next.clEnqueueCopyImageToBuffer, 5, IS_PLAIN, false)
ORDERED(migrate_buffers, next.clEnqueueMigrateMemObjects, 3, IS_PLAIN, false)
ORDERED(unmap, next.clEnqueueUnmapMemObject, 2, IS_PLAIN, false)
ORDERED(migrate, real_migrate, 3, IS_PLAIN, false)
ORDERED(advise, real_advise, 3, IS_PLAIN, false)
MAPPING(map_buffer, next.clEnqueueMapBuffer, 5)
MAPPING(map_image, next.clEnqueueMapImage, 7)

/* Returns the size with which it can go ahead. */
static size_t check_transfer(struct enqueueing *command, void *target, const void *source, size_t size) {
  if (!command->task) return size;
  struct transfer transfer = {(uintptr_t)target, (uintptr_t)source, size, host_site()};
  judge_transfer(&transfer), note_transfer(command->task, &transfer);
  if (process.checks & CHECK_UNINIT && target) run_first(command, move_shadow, &transfer, sizeof transfer);
  return transfer.size;
}

static void *if_usm(const void *address) {
  return find_allocation((uintptr_t)address, 0, &(struct allocation){0}) ? (void *)address : NULL;
}

static void note_rectangle_written(struct enqueueing *command, void *target, const size_t corner[3],
                                   const size_t size[3], size_t row, size_t slice) {
  row = row ?: size[0], slice = slice ?: row * size[1];
  struct rectangle area = {(uintptr_t)target + corner[0] + corner[1] * row + corner[2] * slice,
                           {size[0], size[1], size[2]},
                           row,
                           slice};
  if (process.checks & CHECK_UNINIT && if_usm(target))
    run_first(command, define_rectangle, &area, sizeof area);
}

/* Ends a function that has begun its `command`. */
#define SUBMIT(real, is_blocking, ...)                                                                       \
  finish_enqueue(&command, real(queue, __VA_ARGS__, command.count, command.after, &command.event),           \
                 is_blocking, event_out)

/* The host's side of these may be USM. */
static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool is_blocking, size_t offset,
                           size_t size, const void *source, WAITS) {
  struct enqueueing command = begin_enqueue(queue, count, after, IS_PLAIN);
  if (if_usm(source)) size = check_transfer(&command, NULL, source, size);
  return SUBMIT(next.clEnqueueWriteBuffer, is_blocking, buffer, is_blocking, offset, size, source);
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool is_blocking, size_t offset,
                          size_t size, void *target, WAITS) {
  struct enqueueing command = begin_enqueue(queue, count, after, IS_PLAIN);
  if (if_usm(target)) size = check_transfer(&command, target, NULL, size);
  return SUBMIT(next.clEnqueueReadBuffer, is_blocking, buffer, is_blocking, offset, size, target);
}

static cl_int read_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool is_blocking, const size_t *from,
                             const size_t *to, const size_t *region, size_t buffer_row, size_t buffer_slice,
                             size_t row, size_t slice, void *target, WAITS) {
  struct enqueueing command = begin_enqueue(queue, count, after, IS_PLAIN);
  if (to && region) note_rectangle_written(&command, target, to, region, row, slice);
  return SUBMIT(next.clEnqueueReadBufferRect, is_blocking, buffer, is_blocking, from, to, region, buffer_row,
                buffer_slice, row, slice, target);
}

static cl_int read_image(cl_command_queue queue, cl_mem image, cl_bool is_blocking, const size_t *from,
                         const size_t *pixels, size_t row, size_t slice, void *target, WAITS) {
  struct enqueueing command = begin_enqueue(queue, count, after, IS_PLAIN);
  size_t bytes;
  if (pixels && next.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof bytes, &bytes, NULL) == CL_SUCCESS)
    note_rectangle_written(&command, target, (size_t[3]){0},
                           (size_t[]){pixels[0] * bytes, pixels[1], pixels[2]}, row, slice);
  return SUBMIT(next.clEnqueueReadImage, is_blocking, image, is_blocking, from, pixels, row, slice, target);
}

static clEnqueueMemcpyINTEL_fn real_copy;
static clEnqueueMemFillINTEL_fn real_fill;
static cl_int (*real_write_global)(cl_command_queue, cl_program, const char *, cl_bool, size_t, size_t,
                                   void *, WAITS);
static __typeof__(real_write_global) real_read_global;

static cl_int copy(cl_command_queue queue, cl_bool is_blocking, void *target, const void *source, size_t size,
                   WAITS) {
  struct enqueueing command = begin_enqueue(queue, count, after, IS_PLAIN);
  size = check_transfer(&command, target, source, size);
  return SUBMIT(UNLOCKED(real_copy), is_blocking, is_blocking, target, source, size);
}

static cl_int fill(cl_command_queue queue, void *target, const void *pattern, size_t pattern_size,
                   size_t size, WAITS) {
  struct enqueueing command = begin_enqueue(queue, count, after, IS_PLAIN);
  size = check_transfer(&command, target, NULL, size);
  return SUBMIT(UNLOCKED(real_fill), false, target, pattern, pattern_size, size);
}

#define GLOBAL_ACCESS(name, target, source)                                                                  \
  static cl_int name(cl_command_queue queue, cl_program program, const char *variable, cl_bool is_blocking,  \
                     size_t size, size_t offset, void *data, WAITS) {                                        \
    struct enqueueing command = begin_enqueue(queue, count, after, IS_PLAIN);                                \
    size = check_transfer(&command, target, source, size);                                                   \
    return SUBMIT(UNLOCKED(real_##name), is_blocking, runnable_program(program), variable, is_blocking,      \
                  size, offset, data);                                                                       \
  }
GLOBAL_ACCESS(write_global, NULL, if_usm(data))
GLOBAL_ACCESS(read_global, if_usm(data), NULL)

static cl_int wait_for_events(cl_uint count, const cl_event *events) {
  waiting_threads++;
  cl_int status = next.clWaitForEvents(count, events);
  waiting_threads--;
  for (cl_uint i = 0; events && i < count; i++) note_event_wait(events[i], true);
  return status;
}

static cl_int finish(cl_command_queue queue) {
  uint64_t newest = newest_task();
  waiting_threads++;
  cl_int status = next.clFinish(queue);
  waiting_threads--;
  note_queue_wait(queue, newest);
  return status;
}

static cl_int get_event_info(cl_event event, cl_event_info name, size_t room, void *out, size_t *size_out) {
  cl_int status = next.clGetEventInfo(event, name, room, out, size_out);
  if (status || !out || name != CL_EVENT_COMMAND_EXECUTION_STATUS || *(cl_int *)out > CL_COMPLETE)
    return status;
  if (*(cl_int *)out == CL_COMPLETE && hides_end(event)) *(cl_int *)out = CL_RUNNING;
  else note_event_wait(event, true);
  return status;
}

/* What the callback will do is not known, so it counts as a wait from now on. */
static cl_int set_callback(cl_event event, cl_int when, void (*callback)(cl_event, cl_int, void *),
                           void *data) {
  note_event_wait(event, false);
  return next.clSetEventCallback(event, when, callback, data);
}

void override_commands(cl_icd_dispatch *table) {
#define OVERRIDE(name, ours) table->clEnqueue##name = (void *)ours
  OVERRIDE(MarkerWithWaitList, mark), OVERRIDE(BarrierWithWaitList, bar);
  OVERRIDE(ReadBuffer, read_buffer), OVERRIDE(WriteBuffer, write_buffer);
  OVERRIDE(CopyBuffer, copy_buffer), OVERRIDE(FillBuffer, fill_buffer);
  OVERRIDE(ReadBufferRect, read_rectangle), OVERRIDE(WriteBufferRect, write_rectangle);
  OVERRIDE(CopyBufferRect, copy_rectangle), OVERRIDE(CopyImage, copy_image);
  OVERRIDE(ReadImage, read_image), OVERRIDE(WriteImage, write_image);
  OVERRIDE(MapBuffer, map_buffer), OVERRIDE(MapImage, map_image), OVERRIDE(UnmapMemObject, unmap);
  OVERRIDE(FillImage, fill_image), OVERRIDE(MigrateMemObjects, migrate_buffers);
  OVERRIDE(CopyBufferToImage, copy_to_image), OVERRIDE(CopyImageToBuffer, copy_from_image);
  table->clWaitForEvents = wait_for_events;
  table->clFinish = finish;
  table->clGetEventInfo = get_event_info;
  table->clSetEventCallback = set_callback;
}

const struct extension command_extensions[] = {
    {"clEnqueueMemcpyINTEL", copy, &real_copy},
    {"clEnqueueMemFillINTEL", fill, &real_fill},
    {"clEnqueueMigrateMemINTEL", migrate, &real_migrate},
    {"clEnqueueMemAdviseINTEL", advise, &real_advise},
    {"clEnqueueWriteGlobalVariableINTEL", write_global, &real_write_global},
    {"clEnqueueReadGlobalVariableINTEL", read_global, &real_read_global},
    {0},
};
