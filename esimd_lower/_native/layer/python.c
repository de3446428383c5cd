/* For a layer inside Python, which must outlive its kernels: Ctrl-C, and what in_process.py calls. */
#include <dlfcn.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

#include "opencl.h"

enum { MOST_RUNNERS = 1024 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct runner {
  pthread_t thread;
  const struct command *command;
} runners[MOST_RUNNERS];
static _Thread_local struct runner *own;
static sem_t alarm_bell;
static _Atomic bool is_interrupted;
static unsigned waiters;
static struct sigaction pythons;

#define STOP_SIGNAL (SIGRTMIN + 7)

void note_runner(const struct command *command) {
  pthread_mutex_lock(&lock);
  if (own) own->command = NULL, own = NULL;
  for (size_t i = 0; command && !own && i < MOST_RUNNERS; i++)
    if (!runners[i].command) *(own = &runners[i]) = (struct runner){pthread_self(), command};
  pthread_mutex_unlock(&lock);
}

/* A thread leaves only from the kernel's own code, where it holds no lock. */
static void on_stop(int number, siginfo_t *details, void *context) {
  (void)number, (void)details;
  const struct command *command = own ? own->command : NULL;
  Dl_info here, kernel;
  if (command && *command->fault &&
      dladdr((void *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP], &here) &&
      dladdr(command->code->run, &kernel) && here.dli_fbase == kernel.dli_fbase)
    die(*command->fault);
}

static bool stop_failed_runners(void) {
  bool any = false;
  pthread_mutex_lock(&lock);
  for (const struct runner *runner = runners; runner < runners + MOST_RUNNERS; runner++) {
    if (!runner->command) continue;
    if (is_interrupted)
      __atomic_compare_exchange_n(runner->command->fault, &(const char *){NULL}, "it was interrupted", false,
                                  __ATOMIC_RELEASE, __ATOMIC_RELAXED);
    if (*runner->command->fault) any = true, pthread_kill(runner->thread, STOP_SIGNAL);
  }
  pthread_mutex_unlock(&lock);
  return any || is_interrupted;
}

static void *watch_runners(void *nothing) {
  for (;;)
    if (!sem_wait(&alarm_bell))
      while (stop_failed_runners()) usleep(1000);
  return nothing;
}

void stop_other_runners(void) { sem_post(&alarm_bell); }

static void on_interrupt(int number) {
  is_interrupted = true;
  stop_other_runners();
  pythons.sa_handler(number);
}

static void start_watching(void) {
  static pid_t watched;
  if (watched == getpid()) return;
  watched = getpid();
  sigaction(STOP_SIGNAL,
            &(struct sigaction){.sa_sigaction = on_stop, .sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART},
            NULL);
  pthread_t thread;
  if (!pthread_create(&thread, NULL, watch_runners, NULL)) pthread_detach(thread);
}

cl_int wait_in_python(cl_event event) {
  pthread_mutex_lock(&lock);
  start_watching();
  if (!waiters++) sigaction(SIGINT, NULL, &pythons);
  bool is_handled =
      pythons.sa_handler != SIG_DFL && pythons.sa_handler != SIG_IGN && !(pythons.sa_flags & SA_SIGINFO);
  if (is_handled)
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = pythons.sa_flags}, NULL);
  pthread_mutex_unlock(&lock);
  cl_int status = next.clWaitForEvents(1, &event);
  pthread_mutex_lock(&lock);
  if (!--waiters) is_interrupted = false;
  if (!waiters && is_handled) sigaction(SIGINT, &pythons, NULL);
  pthread_mutex_unlock(&lock);
  return status;
}

ESIMD_EXPORT void esimd_enter_python(void) { is_in_python = true; }

/* Its settings are then fixed. */
ESIMD_EXPORT bool esimd_has_started(void) { return settings.target.python; }

static struct {
  int (*add_pending_call)(int (*)(void *), void *);
  int (*function)(void *);
  void *argument;
} listener;

/* Takes `Py_AddPendingCall` and its arguments. It needs no interpreter lock, so any thread may submit. */
ESIMD_EXPORT void esimd_serve_tensors(void *add_pending_call, void *function, void *argument) {
  listener.add_pending_call = add_pending_call, listener.function = function, listener.argument = argument;
  settings.serves_tensors = true;
}

void tell_python_of_findings(void) {
  if (listener.argument && has_findings(settings.findings))
    listener.add_pending_call(listener.function, listener.argument);
}

ESIMD_EXPORT const char *esimd_take_refusal(void) {
  static _Thread_local char *taken;
  free(taken);
  return taken = take_refusal();
}

ESIMD_EXPORT bool esimd_restart_findings(bool is_due) {
  return settings.findings && restart_findings(settings.findings, is_due);
}
