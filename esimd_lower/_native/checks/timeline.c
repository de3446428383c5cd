/* Which commands come before which, and which the host has waited for. */
#include <stdatomic.h>
#include <string.h>
#include <time.h>

#include "host.h"

enum { PATIENCE_MICROSECONDS = 1000000 };

struct task tasks[MOST_TASKS];
_Atomic unsigned borrowing_tasks, waiting_hosts;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool is_holder;
static uint64_t serials;
static unsigned starting;    /* commands that have no event yet */
static cl_event *stragglers; /* of commands that lost their slot before they ended */
static size_t straggler_count;

void lock_timeline(void) { pthread_mutex_lock(&lock), is_holder = true; }
void unlock_timeline(void) { is_holder = false, pthread_mutex_unlock(&lock); }
bool holds_timeline(void) { return is_holder; }

#define FOR_EACH_TASK(each) for (struct task *each = tasks; each < tasks + MOST_TASKS; each++)

bool has_task(const struct task_set *set, const struct task *task) {
  return set->words[(task - tasks) / 64] >> (task - tasks) % 64 & 1;
}

static void set_task(struct task_set *set, const struct task *task, bool is_in) {
  uint64_t *word = &set->words[(task - tasks) / 64], bit = UINT64_C(1) << (task - tasks) % 64;
  *word = is_in ? *word | bit : *word & ~bit;
}

struct task *find_task(uint64_t serial) {
  struct task *task = &tasks[serial % MOST_TASKS];
  return serial && task->serial == serial ? task : NULL;
}

static struct task *task_of(cl_event event) {
  FOR_EACH_TASK(task) if (task->event == event) return task;
  return NULL;
}

static bool has_ended(cl_event event) {
  cl_int status = CL_COMPLETE;
  next.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
  return status <= CL_COMPLETE;
}

static bool is_idle(void) {
  while (straggler_count && has_ended(stragglers[straggler_count - 1]))
    next.clReleaseEvent(stragglers[--straggler_count]);
  FOR_EACH_TASK(task)
  if (task->event && !task->has_ended && !(task->has_ended = has_ended(task->event))) return false;
  return !starting && !straggler_count;
}

static void close_one(struct task *task) {
  if (task->borrowed.end) borrowing_tasks--;
  task->borrowed = (struct span){0};
  task->is_open = false;
}

void close_task(struct task *last) {
  close_one(last);
  FOR_EACH_TASK(task) if (has_task(&last->earlier, task)) close_one(task);
}

static void vacate(struct task *old) {
  if (old->event && !has_ended(old->event)) {
    stragglers = reallocate(stragglers, straggler_count + 1, sizeof *stragglers);
    stragglers[straggler_count++] = old->event;
  } else if (old->event) next.clReleaseEvent(old->event);
  close_one(old);
  free_footprint(&old->footprint);
  FOR_EACH_TASK(task) set_task(&task->earlier, old, false), set_task(&task->unordered, old, false);
}

static void follow(struct task *task, const struct task *earlier) {
  set_task(&task->earlier, earlier, true);
  for (size_t i = 0; i < LENGTH(task->earlier.words); i++)
    task->earlier.words[i] |= earlier->earlier.words[i];
}

/* An event that we do not know may stand for anything. */
uint64_t begin_task(cl_command_queue queue, cl_uint count, const cl_event *after, enum fencing fencing) {
  if (!settings.target.check) return 0;
  cl_command_queue_properties properties = 0;
  next.clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
  bool follows_queue = !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) || (fencing && !count);
  bool follows_all = false;
  lock_timeline();
  open_pages();
  starting++;
  uint64_t serial = ++serials;
  struct task *task = &tasks[serial % MOST_TASKS];
  vacate(task);
  *task = (struct task){.serial = serial, .queue = queue, .is_barrier = fencing == IS_BARRIER};
  for (cl_uint i = 0; after && i < count; i++) {
    const struct task *earlier = task_of(after[i]);
    if (earlier) follow(task, earlier);
    else follows_all = true;
  }
  FOR_EACH_TASK(other)
  if (other->is_open && (follows_all || (other->queue == queue && (follows_queue || other->is_barrier))))
    follow(task, other);
  FOR_EACH_TASK(other) set_task(&task->unordered, other, other->is_open && !has_task(&task->earlier, other));
  task->is_open = true;
  unlock_timeline();
  return serial;
}

bool settle(void) {
  lock_timeline();
  bool is_settled = is_idle();
  if (is_settled) close_pages();
  unlock_timeline();
  return is_settled;
}

/* Pages can be closed to the host only while nothing runs. So a command gets a moment to end, before the host
   goes on. One that takes longer may be waiting for the host, so we then stop waiting until it has ended. */
static void let_end(cl_command_queue queue, cl_event event) {
  static _Atomic bool is_busy;
  next.clFlush(queue);
  for (long waited = 0; !is_busy && waited < PATIENCE_MICROSECONDS && !has_ended(event);) {
    long pause = waited / 16 + 10;
    nanosleep(&(struct timespec){.tv_nsec = pause * 1000}, NULL);
    waited += pause;
  }
  is_busy = !settle();
}

cl_int end_enqueue(uint64_t serial, cl_int status, cl_event event, bool is_blocking, cl_event *event_out) {
  if (serial) {
    lock_timeline();
    struct task *task = find_task(serial);
    cl_command_queue queue = task ? task->queue : NULL;
    if (task && status == CL_SUCCESS) next.clRetainEvent(task->event = event);
    if (task && status != CL_SUCCESS) close_one(task);
    else if (task && is_blocking) close_task(task);
    starting--;
    unlock_timeline();
    if (status == CL_SUCCESS && is_blocking) settle();
    else if (status == CL_SUCCESS && queue && settings.target.check & CHECK_RACES) let_end(queue, event);
  }
  if (status == CL_SUCCESS && event_out) *event_out = event;
  else if (status == CL_SUCCESS) next.clReleaseEvent(event);
  return status;
}

void note_wait(cl_command_queue queue, cl_event event) {
  if (!settings.target.check) return;
  lock_timeline();
  struct task *awaited = event ? task_of(event) : NULL;
  if (awaited) close_task(awaited);
  FOR_EACH_TASK(task) if (!awaited && task->is_open && (!queue || task->queue == queue)) close_task(task);
  unlock_timeline();
  settle();
}
