#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "opencl.h"

enum { MOST_LOCKS = 4 };

bool is_in_python;

static _Thread_local struct {
  struct guard *guard;
  pthread_mutex_t *locks[MOST_LOCKS];
  unsigned lock_count;
} thread;

void take_lock(pthread_mutex_t *mutex) { pthread_mutex_lock(thread.locks[thread.lock_count++] = mutex); }
void drop_lock(void) { pthread_mutex_unlock(thread.locks[--thread.lock_count]); }

static void leave_work(const char *problem) {
  __atomic_compare_exchange_n(thread.guard->fault, &(const char *){NULL}, problem, false, __ATOMIC_RELEASE,
                              __ATOMIC_RELAXED);
  while (thread.lock_count) drop_lock();
}

void give_up(const char *problem) {
  leave_work(problem);
  longjmp(thread.guard->jump, 1);
}

void die(const char *problem) {
  if (is_in_python && thread.guard) {
    leave_work(problem);
    stop_other_runners();
    longjmp(thread.guard->jump, 1);
  }
  /* A script may hide this process's status from esimd-run. A mode needs neither disk space nor a file. */
  if (settings.target.folder) chmod(settings.target.folder, S_IRWXU | S_ISVTX);
  fprintf(stderr, "esimd-run: error: %s\n", problem);
  fflush(stdout);
  _exit(1);
}

bool begin_guard(struct guard *guard, const char **fault) {
  guard->fault = fault;
  thread.guard = guard;
  return !__atomic_load_n(fault, __ATOMIC_RELAXED);
}

void end_guard(struct guard *guard) {
  (void)guard;
  thread.guard = NULL;
}
