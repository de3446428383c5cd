/* A fault is a failure of this C itself, such as a lack of memory. Under esimd-run it ends the process with
   status 1. Inside Python it goes back to the thread's guard, and from there to launch.py.

   So all that Python calls has a guard, and so has each thread that runs a kernel. */
#pragma once

#include <pthread.h>
#include <setjmp.h>
#include <stdbool.h>

_Noreturn void die(const char *problem);

/* Ends what this thread does under its guard, also outside Python. */
_Noreturn void give_up(const char *problem);

/* For mutexes under which `die` may be called, which then unlocks them. The last taken is dropped first. */
void take_lock(pthread_mutex_t *mutex);
void drop_lock(void);

extern bool is_in_python;

struct guard {
  const char **fault;
  jmp_buf jump;
};
bool begin_guard(struct guard *guard, const char **fault);
void end_guard(struct guard *guard);

/* Guards the rest of a function. It returns `value` when `die` is called, which sets `*fault`, and at once if
   that is set already: what a fault has left half done is never used again. */
#define ON_FAULT_RETURN(fault, value)                                                                        \
  struct guard guard __attribute__((cleanup(end_guard)));                                                    \
  if (!begin_guard(&guard, fault)) return value;                                                             \
  if (setjmp(guard.jump)) return value
