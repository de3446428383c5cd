/* When a kernel crashes, its symbol is recorded. The signal then takes its course.

   A thread knows which of our kernels it runs. For ordinary ones, the stack says whether the fault is a
   kernel's, and the suspects say whose. */
#include <execinfo.h>
#include <signal.h>
#include <stdatomic.h>

#include "scheduler/scheduler.h"

enum { MOST_FRAMES = 32, SIGNAL_STACK_BYTES = 1 << 16, MOST_SUSPECTS = 1 << 12, SUSPICIONS = RUNNING + 1 };

static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
static struct sigaction previous[NSIG];
static _Thread_local const struct command *running;
static pthread_key_t signal_stack;
bool (*_Atomic excuse_fault)(uint64_t address, bool writes);

static struct {
  const char *_Atomic symbol;
  _Atomic uintptr_t state; /* its number, times SUSPICIONS, plus its suspicion */
} suspects[MOST_SUSPECTS];

/* It takes the place of one that has ended, if there is any. */
uintptr_t add_suspect(const char *symbol, enum suspicion suspicion) {
  static _Atomic uintptr_t count;
  uintptr_t number = count++;
  for (int tries = MOST_SUSPECTS; tries-- && suspects[number % MOST_SUSPECTS].state % SUSPICIONS;)
    number = count++;
  suspects[number % MOST_SUSPECTS].symbol = symbol;
  suspects[number % MOST_SUSPECTS].state = number * SUSPICIONS + suspicion;
  return number;
}

void update_suspect(uintptr_t number, enum suspicion suspicion) {
  for (uintptr_t before = ENQUEUED; before <= RUNNING; before++)
    atomic_compare_exchange_strong(&suspects[number % MOST_SUSPECTS].state,
                                   &(uintptr_t){number * SUSPICIONS + before},
                                   number * SUSPICIONS + suspicion);
}

/* Code that belongs to no library was generated at run time. A kernel may also crash in a function that it
   calls, such as memcpy. */
static bool is_in_kernel(const siginfo_t *fault, const ucontext_t *context) {
  void *code = (void *)context->uc_mcontext.gregs[REG_RIP], *frames[MOST_FRAMES];
  if (fault->si_signo == SIGSEGV && fault->si_addr == code) /* a call through a bad pointer: ask who called */
    return !is_in_library(*(void **)context->uc_mcontext.gregs[REG_RSP]);
  if (!is_in_library(code)) return true;
  int count = backtrace(frames, MOST_FRAMES); /* unwinding stops at a kernel, which has no tables */
  return count && frames[count - 1] && !is_in_library(frames[count - 1]);
}

static void blame(int number, const char *symbol) {
  struct finding finding = FINDING(SIGNAL, .number = number);
  finding.own.kernel = symbol;
  record_from_handler(&finding);
}

static void blame_suspects(int number) {
  bool has_found = false;
  for (enum suspicion wanted = RUNNING; wanted != ENDED && !has_found; wanted--)
    for (size_t i = 0; i < MOST_SUSPECTS; i++)
      if (suspects[i].state % SUSPICIONS == wanted) has_found = true, blame(number, suspects[i].symbol);
}

static void on_fault(int number, siginfo_t *fault, void *context) {
  static const char *const failures[NSIG] = {[SIGSEGV] = FAILURE_SIGSEGV,
                                             [SIGBUS] = FAILURE_SIGBUS,
                                             [SIGFPE] = FAILURE_SIGFPE,
                                             [SIGILL] = FAILURE_SIGILL};
  bool was_sent = fault->si_code <= 0, writes = ((ucontext_t *)context)->uc_mcontext.gregs[REG_ERR] & 2;
  bool is_protected = number == SIGSEGV && fault->si_code == SEGV_ACCERR;
  if (is_protected && !running && excuse_fault && excuse_fault((uintptr_t)fault->si_addr, writes)) return;
  if (!was_sent && running && process.is_python) die(failures[number]);
  if (!was_sent && running) blame(number, running->kernel->symbol);
  else if (!was_sent && is_in_kernel(fault, context)) blame_suspects(number);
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
  backtrace(&(void *){NULL}, 1); /* its first call loads a library, which a handler must not */
  pthread_key_create(&signal_stack, drop_signal_stack);
  handle_faults();
}

void catch_crashes(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, install_handler);
  struct sigaction action; /* faulthandler puts its own in place of ours, and takes it away again */
  if (process.is_python && !sigaction(SIGSEGV, NULL, &action) && !(action.sa_flags & SA_SIGINFO))
    handle_faults();
}

bool catches_crashes(void) {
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
  if (process.is_python) note_runner(command);
}
