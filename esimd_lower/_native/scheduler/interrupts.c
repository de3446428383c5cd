/* Python must outlive its kernels. So Ctrl-C, or the failure of one worker, stops the others. */
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

#include "scheduler/scheduler.h"

enum { MOST_RUNNERS = 1024 };

static struct lock lock;
static struct runner {
  pthread_t thread;
  const struct command *command;
} runners[MOST_RUNNERS];
static _Thread_local struct runner *own;
static sem_t alarm_bell;
static _Atomic bool is_interrupted;
static unsigned waiters;
static bool is_handled;
static struct sigaction pythons;

#define STOP_SIGNAL (SIGRTMIN + 7)

void note_runner(const struct command *command) {
  HOLD(&lock);
  if (own) own->command = NULL, own = NULL;
  for (size_t i = 0; command && !own && i < MOST_RUNNERS; i++)
    if (!runners[i].command) *(own = &runners[i]) = (struct runner){pthread_self(), command};
}

/* A thread leaves only from the kernel's own code, where it holds no lock. */
static void on_stop(int, siginfo_t *, void *context) {
  const struct command *command = own ? own->command : NULL;
  uintptr_t place = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
  if (command && *command->failure && place - command->code->start < command->code->size)
    die(*command->failure);
}

static bool stop_failed_runners(void) {
  bool any = false;
  HOLD(&lock);
  for (const struct runner *runner = runners; runner < runners + MOST_RUNNERS; runner++) {
    if (!runner->command) continue;
    if (is_interrupted)
      __atomic_compare_exchange_n(runner->command->failure, &(const char *){NULL}, FAILURE_INTERRUPTED, false,
                                  __ATOMIC_RELEASE, __ATOMIC_RELAXED);
    if (*runner->command->failure) any = true, pthread_kill(runner->thread, STOP_SIGNAL);
  }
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

void begin_interruptible(void) {
  HOLD(&lock);
  start_watching();
  if (waiters++) return;
  sigaction(SIGINT, NULL, &pythons);
  is_handled =
      pythons.sa_handler != SIG_DFL && pythons.sa_handler != SIG_IGN && !(pythons.sa_flags & SA_SIGINFO);
  if (is_handled)
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = pythons.sa_flags}, NULL);
}

void end_interruptible(void) {
  HOLD(&lock);
  if (!--waiters) is_interrupted = false;
  if (!waiters && is_handled) sigaction(SIGINT, &pythons, NULL);
}
