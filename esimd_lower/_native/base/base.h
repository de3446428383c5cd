/* What all the C rests on: memory, locks, and failures of its own. */
#pragma once

#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "abi.h"

#define ESIMD_EXPORT __attribute__((visibility("default")))
#define INLINE static inline __attribute__((always_inline))
#define LENGTH(array) (sizeof(array) / sizeof *(array))

enum { PAGE_BYTES = 4096 };

extern struct process {
  const char *server; /* the folder in which it listens */
  const char *folder; /* of the findings */
  struct findings *findings;
  uint32_t checks; /* that the command around it has asked for */
  bool is_python, is_debugged, serves_tensors;
} process;

/* These die when memory runs out. */
void *allocate(size_t count, size_t size); /* zeroed */
void *reallocate(void *old, size_t count, size_t size);
void *duplicate(const void *data, size_t size); /* of null, zeros */
char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
void *add_to_tree(void **tree, void *item,
                  int (*compare)(const void *, const void *)); /* or finds its equal */
int by_start(const void *left, const void *right);             /* for structs that start with an address */
const char *interned(const char *text);                        /* a copy that is never freed */

/* Renumbers a new file, lest it become a standard stream that the program has closed. */
int above_standard_streams(int file);

/* The rules for locks:
   1. A thread takes a lock only while all that it holds are of a higher rank.
   2. It never calls the OpenCL runtime while it holds one. The runtime calls us under locks of its own.
   3. A signal handler takes none.
   A thread that breaks one of the first two dies. */
enum rank { RANK_LEAF, RANK_TENSORS, RANK_TIMELINE, RANK_COMMAND, RANK_COMPARISON, RANKS };

struct lock {
  enum rank rank;
  pthread_mutex_t mutex;
};

/* Until the end of the block. */
#define HOLD(which) struct lock *held __attribute__((cleanup(drop_lock), unused)) = take_lock(which)
struct lock *take_lock(struct lock *lock);
void drop_lock(struct lock **held);
bool holds_lock(void);

/* A failure, such as a lack of memory, ends the process with status 1. Inside Python it goes back to the
   thread's guard, and from there to launch.py. So all that Python calls has a guard, and so has each thread
   that runs a kernel. */
_Noreturn void die(const char *failure);
_Noreturn void give_up(const char *failure); /* goes back to the guard, also outside Python */

struct guard {
  const char **failure;
  unsigned locks; /* those that are held around it */
  jmp_buf jump;
};
bool begin_guard(struct guard *guard, const char **failure);
void end_guard(struct guard *guard);

/* Guards the rest of a function. It returns `value` when `die` is called, which sets `*failure`, and at once
   if that is set already: what a failure has left half done is never used again. */
#define ON_FAILURE_RETURN(failure, value)                                                                    \
  struct guard guard __attribute__((cleanup(end_guard)));                                                    \
  if (!begin_guard(&guard, failure)) return value;                                                           \
  if (setjmp(guard.jump)) return value
