/* Locks and guards. A failure must give back the locks that it jumps out of. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/base.h"

struct process process;

static _Thread_local struct {
  struct guard *guard;
  struct lock *locks[RANKS];
  unsigned count;
} thread;

struct lock *take_lock(struct lock *lock) {
  if (thread.count && thread.locks[thread.count - 1]->rank <= lock->rank) die(FAILURE_LOCK_RULE);
  pthread_mutex_lock(&lock->mutex);
  return thread.locks[thread.count++] = lock;
}

void drop_lock(struct lock **held) { pthread_mutex_unlock(&(*held)->mutex), thread.count--; }
bool holds_lock(void) { return thread.count; }

void abandon_work(const char *failure) {
  __atomic_compare_exchange_n(thread.guard->failure, &(const char *){NULL}, failure, false, __ATOMIC_RELEASE,
                              __ATOMIC_RELAXED);
  while (thread.count > thread.guard->locks) drop_lock(&thread.locks[thread.count - 1]);
}

void give_up(const char *failure) {
  abandon_work(failure);
  longjmp(thread.guard->jump, 1);
}

void die(const char *failure) {
  if (process.is_python && thread.guard) give_up(failure);
  /* A script may hide this process's status from esimd-run. A mode needs neither disk space nor a file. */
  if (process.folder) chmod(process.folder, S_IRWXU | S_ISVTX);
  fprintf(stderr, FAILURE_PREFIX "%s\n", failure);
  fflush(stdout);
  _exit(1);
}

bool begin_guard(struct guard *guard, const char **failure) {
  guard->failure = failure, guard->locks = thread.count;
  thread.guard = guard;
  return !__atomic_load_n(failure, __ATOMIC_RELAXED);
}

void end_guard(struct guard *) { thread.guard = NULL; }
