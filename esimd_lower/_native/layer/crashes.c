/* When a kernel crashes, its symbol goes to a file that crashes.py reads. The signal then takes its course.

   A thread knows which of our kernels it runs. For ordinary ones, the stack says whether the fault is a
   kernel's, and the events say whose. */
#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <search.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "opencl.h"

enum { MOST_FRAMES = 32, SIGNAL_STACK_BYTES = 1 << 16 };

static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
static struct sigaction previous[NSIG];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct watch watches; /* the head of the list */
static _Thread_local const struct command *running;
static pthread_key_t signal_stack;

/* Code that belongs to no library was generated at run time. */
static bool is_generated(void *code) {
  Dl_info library;
  return code && !dladdr(code, &library);
}

/* A kernel may also crash in a function that it calls, such as memcpy. */
static bool is_in_kernel(const siginfo_t *fault, const ucontext_t *context) {
  void *code = (void *)context->uc_mcontext.gregs[REG_RIP];
  if (fault->si_signo == SIGSEGV && fault->si_addr == code) /* a call through a bad pointer: ask who called */
    return is_generated(*(void **)context->uc_mcontext.gregs[REG_RSP]);
  if (is_generated(code)) return true;
  void *frames[MOST_FRAMES];
  int count = backtrace(frames, MOST_FRAMES);
  return count && is_generated(frames[count - 1]); /* unwinding stops at a kernel, which has no tables */
}

enum suspicion { INNOCENT, RECORDED, STARTING, RUNNING };

static enum suspicion suspicion_of(const struct watch *watch) {
  if (watch->is_recorded) return RECORDED;
  if (!watch->event) return STARTING;
  cl_int state = CL_COMPLETE;
  next.clGetEventInfo(watch->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
  return state == CL_RUNNING ? RUNNING : INNOCENT;
}

/* Allocates nothing, as the kernel may have overwritten the heap. */
static void write_suspect(int number, const char *symbol) {
  char path[PATH_MAX], head[8];
  snprintf(path, sizeof path, "%s/crash-%d", settings.target.folder, getpid());
  size_t size = snprintf(head, sizeof head, "%d ", number);
  int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  writev(file, (struct iovec[]){{head, size}, {(char *)symbol, strlen(symbol)}, {"\n", 1}}, 3);
  close(file);
}

static bool write_suspects(int number, enum suspicion wanted) {
  bool found = false;
  for (const struct watch *watch = watches.later; watch; watch = watch->later)
    if (suspicion_of(watch) == wanted) found = true, write_suspect(number, watch->symbol);
  return found;
}

static void on_fault(int number, siginfo_t *fault, void *context) {
  static const char *const WORDS[NSIG] = {[SIGSEGV] = "it crashed with SIGSEGV (Segmentation fault)",
                                          [SIGBUS] = "it crashed with SIGBUS (Bus error)",
                                          [SIGFPE] = "it crashed with SIGFPE (Floating point exception)",
                                          [SIGILL] = "it crashed with SIGILL (Illegal instruction)"};
  bool was_sent = fault->si_code <= 0;
  bool writes = ((ucontext_t *)context)->uc_mcontext.gregs[REG_ERR] & 2;
  if (number == SIGSEGV && fault->si_code == SEGV_ACCERR && !running &&
      excuse_fault((uintptr_t)fault->si_addr, writes))
    return;
  if (!was_sent && running) {
    if (is_in_python) die(WORDS[number]);
    write_suspect(number, running->symbol);
  } else if (!was_sent && watches.later && is_in_kernel(fault, context)) {
    pthread_mutex_lock(&lock);
    for (enum suspicion wanted = RUNNING; wanted != INNOCENT && !write_suspects(number, wanted); wanted--)
      continue;
    pthread_mutex_unlock(&lock);
  }
  sigaction(number, &previous[number], NULL); /* on return, the instruction faults again */
  if (was_sent) raise(number);
}

static void drop_signal_stack(void *stack) {
  sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
  free(stack);
}

static void handle_faults(void) {
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
  for (size_t i = 0; i < LENGTH(faults); i++) sigaction(faults[i], &action, &previous[faults[i]]);
}

static void install_handler(void) {
  void *frame;
  backtrace(&frame, 1); /* its first call loads a library */
  pthread_key_create(&signal_stack, drop_signal_stack);
  handle_faults();
}

void catch_crashes(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, install_handler);
  if (!is_in_python || catches_faults()) return;
  struct sigaction action; /* faulthandler puts its own in place of ours, and takes it away again */
  sigaction(SIGSEGV, NULL, &action);
  if (!(action.sa_flags & SA_SIGINFO)) handle_faults();
}

bool catches_faults(void) {
  struct sigaction action;
  return !sigaction(SIGSEGV, NULL, &action) && action.sa_sigaction == on_fault;
}

/* A kernel that overflows its stack leaves the handler no room there. */
void note_running(const struct command *command) {
  static _Thread_local bool has_signal_stack;
  stack_t stack;
  if (command && !has_signal_stack && !sigaltstack(NULL, &stack) && stack.ss_flags & SS_DISABLE) {
    stack = (stack_t){.ss_sp = allocate(SIGNAL_STACK_BYTES, 1), .ss_size = SIGNAL_STACK_BYTES};
    sigaltstack(&stack, NULL);
    pthread_setspecific(signal_stack, stack.ss_sp);
  }
  has_signal_stack |= command != NULL;
  running = command;
  if (is_in_python) note_runner(command);
}

static char *symbol_of(cl_kernel kernel) {
  size_t size = 0;
  next.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
  char *symbol = allocate(size, 1);
  next.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, symbol, NULL);
  return symbol;
}

struct watch *begin_watch(cl_kernel kernel, bool is_recorded) {
  catch_crashes();
  struct watch *watch = allocate(1, sizeof *watch);
  watch->symbol = symbol_of(kernel);
  watch->is_recorded = is_recorded;
  pthread_mutex_lock(&lock);
  insque(watch, &watches);
  pthread_mutex_unlock(&lock);
  return watch;
}

void end_watch(struct watch *watch) {
  pthread_mutex_lock(&lock);
  remque(watch);
  pthread_mutex_unlock(&lock);
  free(watch->symbol);
  free(watch);
}
