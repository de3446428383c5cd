/* Tells the thread sanitizer of the order that the uninstrumented runtime keeps: it runs a command's workers
   after the command was enqueued or recorded, and before it is destroyed. */
#include <string.h>

#include "opencl.h"

#define UNSEEN __attribute__((no_instrument_function, disable_sanitizer_instrumentation))

void __tsan_acquire(void *), __tsan_release(void *);
static char made, worked;

UNSEEN void __cyg_profile_func_enter(void *function, void *caller) {
  if (function == enqueue_command) __tsan_release(&made);
  if (function == work) __tsan_acquire(&made);
  if (function == destroy_command) __tsan_acquire(&worked);
}

UNSEEN void __cyg_profile_func_exit(void *function, void *caller) {
  if (function == create_command) __tsan_release(&made);
  if (function == work || function == enqueue_command) __tsan_release(&worked);
}

/* icx calls these, and gcc's sanitizer intercepts the plain ones instead. */
UNSEEN void *__tsan_memcpy(void *to, const void *from, size_t size) { return memcpy(to, from, size); }
UNSEEN void *__tsan_memmove(void *to, const void *from, size_t size) { return memmove(to, from, size); }
UNSEEN void *__tsan_memset(void *to, int byte, size_t size) { return memset(to, byte, size); }
