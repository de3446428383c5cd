/* Which commands come before which, and which the host has waited for. */
#include <time.h>

#include "checks/host/tasks.h"

struct lock timeline_lock = {.rank = RANK_TIMELINE};
struct task tasks[MOST_TASKS];
_Atomic unsigned borrowing_tasks;

static pthread_cond_t has_ended = PTHREAD_COND_INITIALIZER;
static _Atomic uint64_t serials;
static unsigned running;
static bool is_busy; /* a command has outlasted our patience, and something has been running ever since */
static struct {
  void *event;
  uint64_t task;
} names[MOST_TASKS];

static void set_task(struct task_set *set, const struct task *task, bool is_in) {
  uint64_t *word = &set->words[(task - tasks) / 64], bit = UINT64_C(1) << (task - tasks) % 64;
  *word = is_in ? *word | bit : *word & ~bit;
}

/* Zero for an event that we do not know, which may stand for anything. */
static uint64_t task_of(const void *event) {
  for (size_t i = 0; i < MOST_TASKS; i++)
    if (names[i].event == event) return names[i].task;
  return 0;
}

void *name_task(uint64_t task, void *event) {
  HOLD(&timeline_lock);
  void *old = names[task % MOST_TASKS].event;
  names[task % MOST_TASKS].event = event, names[task % MOST_TASKS].task = task;
  return old;
}

static void close_one(struct task *task) {
  if (task->borrowed.end) borrowing_tasks--;
  task->borrowed.end = 0, task->is_open = false;
}

void close_task(struct task *last) {
  close_one(last);
  FOR_EACH_TASK(task) if (has_task(&last->earlier, task)) close_one(task);
}

static void follow(struct task *task, const struct task *earlier) {
  if (!task || !earlier) return;
  set_task(&task->earlier, earlier, true);
  for (size_t i = 0; i < LENGTH(task->earlier.words); i++)
    task->unordered.words[i] &= ~(task->earlier.words[i] |= earlier->earlier.words[i]);
}

void add_dependency(uint64_t task, uint64_t earlier) {
  HOLD(&timeline_lock);
  follow(find_task(task), find_task(earlier));
}

/* The oldest task is forgotten, as if the host had waited for it. */
uint64_t begin_task(struct submission given) {
  HOLD(&timeline_lock);
  open_pages();
  struct task *task = &tasks[++serials % MOST_TASKS];
  close_one(task), free(task->spans), running++;
  *task = (struct task){.serial = serials, .queue = given.queue, .is_barrier = given.is_barrier};
  FOR_EACH_TASK(other) {
    set_task(&other->earlier, task, false), set_task(&other->unordered, task, false);
    set_task(&task->unordered, other, other->is_open);
  }
  bool follows_all = false;
  for (unsigned i = 0; given.events && i < given.count; i++) {
    uint64_t earlier = task_of(given.events[i]);
    follow(task, find_task(earlier)), follows_all |= !earlier;
  }
  FOR_EACH_TASK(other) {
    bool is_ahead = other->queue == given.queue && (given.follows_queue || other->is_barrier);
    if (other->is_open && (follows_all || is_ahead)) follow(task, other);
  }
  task->is_open = true;
  return task->serial;
}

void end_task(uint64_t serial) {
  HOLD(&timeline_lock);
  if (find_task(serial)) find_task(serial)->has_ended = true;
  if (!--running) is_busy = false;
  pthread_cond_broadcast(&has_ended);
}

void cancel_task(uint64_t serial) {
  end_task(serial);
  HOLD(&timeline_lock);
  if (find_task(serial)) close_one(find_task(serial)), find_task(serial)->span_count = 0;
}

void settle(void) {
  if (!running) close_pages();
}

/* For at most a second. The runtime may also tell us of an end a moment later than it tells the host. */
static bool wait_for_end(uint64_t serial) {
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline), deadline.tv_sec++;
  while (find_task(serial) && !find_task(serial)->has_ended)
    if (pthread_cond_timedwait(&has_ended, &timeline_lock.mutex, &deadline)) return false;
  return true;
}

/* Pages can be closed to the host only while nothing runs. So a command gets a moment to end, before the host
   goes on. One that takes longer may be waiting for the host, so we then stop waiting until all have ended.
 */
void let_end(uint64_t serial) {
  HOLD(&timeline_lock);
  if (!is_busy && !wait_for_end(serial)) is_busy = true;
  settle();
}

uint64_t newest_task(void) { return serials; }

/* SYCL asks once for the status of an event that another queue depends on, which is no wait of the host's.
   So the first to ask hears that the command still runs, as it might on a GPU. */
bool hides_end(const void *event) {
  HOLD(&timeline_lock);
  struct task *task = process.checks & CHECK_RACES ? find_task(task_of(event)) : NULL;
  return task && task->is_open && !task->polls++;
}

void note_event_wait(const void *event, bool is_over) {
  HOLD(&timeline_lock);
  uint64_t awaited = task_of(event);
  FOR_EACH_TASK(task) if (task->is_open && (!awaited || task->serial == awaited)) close_task(task);
  if (is_over) wait_for_end(awaited);
  settle();
}

void note_queue_wait(const void *queue, uint64_t newest) {
  HOLD(&timeline_lock);
  FOR_EACH_TASK(task) if (task->is_open && task->queue == queue && task->serial <= newest) close_task(task);
  FOR_EACH_TASK(task)
  if (task->queue == queue && task->serial <= newest && !wait_for_end(task->serial)) break;
  settle();
}
