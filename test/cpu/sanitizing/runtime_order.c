/* Tells the thread sanitizer of the order that the uninstrumented runtime keeps: it runs a command's workers
   after the command was enqueued or recorded, and before it is destroyed, and calls back only after it was
   asked to. */
#include <signal.h>
#include <string.h>

#include "checks/host/host.h"
#include "opencl/opencl.h"

#define UNSEEN __attribute__((no_instrument_function, disable_sanitizer_instrumentation))

void __tsan_acquire(void *), __tsan_release(void *);
void *__tsan_get_current_fiber(void), __tsan_switch_to_fiber(void *, unsigned);
void abandon_work(const char *);
static char made, worked;
static _Thread_local void *guarded_fiber;

static __typeof__(below.clSetEventCallback) set_callback;
cl_int clInitLayer(cl_uint, const cl_icd_dispatch *, cl_uint *, const cl_icd_dispatch **);

UNSEEN static cl_int set_callback_in_order(cl_event event, cl_int when,
                                           void (*callback)(cl_event, cl_int, void *), void *data) {
  __tsan_release(&made);
  return set_callback(event, when, callback, data);
}

UNSEEN static bool is_called_by_runtime(void *function) {
  return function == work || function == work_and_compare || function == end_task || function == move_shadow ||
         function == define_reachable || function == define_rectangle;
}

UNSEEN void __cyg_profile_func_enter(void *function, void *caller) {
  if (function == enqueue_command || function == run_first) __tsan_release(&made);
  if (is_called_by_runtime(function)) __tsan_acquire(&made);
  if (function == begin_guard) guarded_fiber = __tsan_get_current_fiber();
  if (function == destroy_command) __tsan_acquire(&worked);
}

UNSEEN void __cyg_profile_func_exit(void *function, void *caller) {
  /* `die` now jumps to its guard: perhaps from a work-item's stack, or from a handler, in which the sanitizer
     blocks all signals. */
  if (function == abandon_work && guarded_fiber) {
    __tsan_switch_to_fiber(guarded_fiber, 0);
    pthread_sigmask(SIG_SETMASK, &(sigset_t){0}, NULL);
  }
  if (function == clInitLayer) {
    set_callback = below.clSetEventCallback;
    below.clSetEventCallback = set_callback_in_order;
  }
  if (function == end_guard) guarded_fiber = NULL;
  if (function == create_command || function == aim_stub) __tsan_release(&made);
  if (function == work || function == work_and_compare || function == enqueue_command) __tsan_release(&worked);
}

/* icx calls these, and gcc's sanitizer intercepts the plain ones instead. */
UNSEEN void *__tsan_memcpy(void *to, const void *from, size_t size) { return memcpy(to, from, size); }
UNSEEN void *__tsan_memmove(void *to, const void *from, size_t size) { return memmove(to, from, size); }
UNSEEN void *__tsan_memset(void *to, int byte, size_t size) { return memset(to, byte, size); }
