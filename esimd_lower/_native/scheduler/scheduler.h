/* Runs the work-groups of a launch. One thread runs all the work-items of a group. Those of a kernel that can
   wait take turns. Unless it suspends, each gets a fiber for that, which is a stack of its own. */
#pragma once

#include "scheduler/launch.h"

/* fibers.c */
struct fiber {
  void *stack_pointer;
  char *stack; /* null for a thread's own */
  void *sanitizer;
};
void start_fiber(struct fiber *fiber, void (*function)(void *), void *argument); /* which must not return */
void switch_fiber(struct fiber *from, struct fiber *to);
void release_fiber(struct fiber *fiber);

/* slm.c */
char *take_slm(void);
void release_slm(char *arena);

struct rendezvous {
  uint32_t arrived, capacity;
  struct shared *shared;
};

/* The rendezvous at which a work-item waits. */
struct attendance {
  const char *value;
  uint32_t size, kind, start, count, absent;
};

struct work_item {
  struct item item;
  struct fiber fiber;
  struct rendezvous rendezvous[2]; /* in which it is the first: of a part of the group, and of all of it */
  const uint32_t *counter;         /* it can go on once this has reached `awaited` */
  struct attendance attends;
  uint32_t awaited;
  uint32_t spins;
  uint32_t polls_at;              /* NO_SITE unless it does nothing but wait */
  uint32_t wait_site, waits_at;   /* a barrier's id, or one of `enum waiting` */
  uint32_t parted_site;           /* its barrier when the group first met at different ones */
  uint32_t launch_phase;          /* how often it has signalled all groups */
  uint32_t phases[BARRIER_COUNT]; /* that it has signalled as a consumer; zero if none */
};

enum waiting { AT_INVALID_BARRIER = BARRIER_COUNT, AT_RENDEZVOUS, AT_NOTHING, HAS_ENDED };

struct barrier {
  uint32_t completed;            /* phases */
  uint32_t producers, consumers; /* that have signalled a later phase */
  uint32_t producers_needed, consumers_needed;
};

/* A thread that runs fibers. */
struct worker {
  struct fiber fiber;
  bool has_moved, is_stuck, has_warned; /* see polling.c */
  uint64_t changes, turns;
  long since, looked, host_since;
};

/* Room for one group at a time. It lasts as long as its launch. */
struct group {
  struct group *older, *next; /* in its launch, and in one of its thread's lists */
  void *observed;             /* belongs to the observer */
  struct worker *worker;
  struct work_item *running, *end;
  struct progress {
    uint32_t ended;
    bool has_spun;
    bool have_parted;                  /* at the barrier under way */
    uint32_t first_site, parted_phase; /* of barrier 0: where the first arrived, and when others differed */
    struct barrier barriers[BARRIER_COUNT];
  } progress;
  struct work_item items[];
};

enum { MOST_PARTS = 32 };

struct schedule {
  struct launch launch;
  struct group *_Atomic newest;
  uint32_t slots;
  _Atomic uint64_t signals; /* to all groups */
  sync_point points[2];     /* for the odd and even phases of those */
  _Atomic bool has_ended_group;
  _Atomic int busy_workers;
  struct {
    _Alignas(64) _Atomic uint64_t taken; /* groups */
  } parts[MOST_PARTS];
};

/* More than any GPU runs at once. A launch starts no more groups while so many work-items are unfinished. */
enum { MOST_RESIDENT_ITEMS = 1 << 14 };

/* workers.c: lets the others run, and returns once `*counter` has reached `awaited`. */
void wait_until(struct work_item *self, const uint32_t *counter, uint32_t awaited);
void yield_to(struct work_item *self, struct work_item *next); /* the same, once it has set what it awaits */
static inline bool can_run(const struct work_item *each) { return *each->counter >= each->awaited; }
void give_way(struct work_item *self); /* for one that polls */

extern _Atomic unsigned running_launches;
uint32_t count_threads_awake(void); /* threads.c: all but those that only another thread can wake */

/* polling.c: after each turn of a worker's groups. Returns true, having reported it, if they will never end.
 */
bool is_hopeless(struct schedule *schedule, struct worker *worker, const struct group *resident);

/* shuffle.c: what takes the place of `number`. */
uint64_t shuffled(uint64_t number, uint64_t count, uint64_t key);
uint64_t shuffled_group(const struct launch *launch, uint64_t number);

/* phases.c: runs a group whose work-items have their ids. */
void run_phases(struct group *group);

/* rendezvous.c: returns whether anybody can go on who has waited in vain for others. */
bool conclude_meetings(struct group *group, bool is_last_resort);
void forget_rendezvous(struct work_item *first);

/* barriers.c */
void report_deadlock(const struct group *group);  /* no work-item of the group can go on */
void compare_barriers(const struct group *group); /* all have come to their `wait_site` */

/* crashes.c and interrupts.c: which kernel this thread runs, or null. */
void note_running(const struct command *command), note_runner(const struct command *command);
void stop_other_runners(void);
