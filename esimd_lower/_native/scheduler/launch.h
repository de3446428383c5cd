/* What the scheduler offers: it runs a command, and tells an observer what happens. */
#pragma once

#include "base/findings.h"
#include "scheduler/code.h"

enum { BARRIER_COUNT = 32 }; /* named barriers; number 0 is the work-group's own */

/* A place at which work-items synchronise. Its content is the observer's. */
typedef struct clock *_Atomic sync_point;

struct work_item;

/* Any of these may be null. */
struct observer {
  void (*begin_launch)(struct launch *), (*end_launch)(struct launch *);
  void (*begin_group)(const struct item *any);              /* only if it has SLM */
  void (*end_group)(const struct launch *, void *observed); /* when its room is given up */
  void (*grow_slm)(struct launch *, uint64_t size);
  /* A work-item signals phase 1, 2, ... of a barrier, or goes on past it. Or the whole group does both. */
  void (*arrive)(struct item *, uint32_t barrier, uint32_t phase, bool is_whole_group);
  void (*pass)(struct item *, uint32_t barrier, uint32_t phase);
  void (*pass_together)(struct group *, uint32_t phase);
  /* A sub-group, less those with a bit in `absent`, or a whole group has met. */
  void (*meet)(struct work_item *first, uint32_t count, uint32_t absent), (*meet_in_group)(struct group *);
  /* What it has done so far comes before all that another does after acquiring the same point. */
  void (*release)(struct item *, sync_point *);
  void (*acquire)(struct item *, sync_point *);
};

#define ANNOUNCE(launch, event, ...)                                                                         \
  ((launch)->command->observer.event ? (launch)->command->observer.event(__VA_ARGS__) : (void)0)

/* A kernel with its arguments and ranges. In a graph it is launched many times, one after another. */
struct command {
  struct kernel_info *kernel;
  const struct code *code;
  struct launch form; /* what all its launches start with */
  struct observer observer;
  struct findings *findings;
  const char **failure;
  const char *own_failure; /* which is reported as a finding */
  uint32_t workers;
  bool is_shuffled;
  bool runs_alone; /* on one thread, and on fibers */
  bool is_strict;  /* barriers must agree on their counts, and the program goes on past a stuck one */
  bool is_rerun;   /* it must leave no trace */
  struct argument *arguments; /* without the addresses of buffers */
  char *values;
  struct finding *first_error; /* null unless someone wants to know */

  /* The observer's. */
  uint32_t checks;
  _Atomic uint64_t task;
  void *context;
  struct journal *journal;

  struct lock lock;
  struct launch *launch; /* the one under way */
  uint32_t finished_workers;
};

static inline uint64_t linear(const uint64_t id[3], const uint64_t size[3]) {
  return (id[2] * size[1] + id[1]) * size[0] + id[0];
}

static inline uint64_t volume(const uint64_t size[3]) { return size[0] * size[1] * size[2]; }
static inline uint32_t group_size(const struct item *item) { return volume(item->launch->local_size); }
static inline uint32_t local_number(const struct item *item) {
  return linear(item->local_id, item->launch->local_size);
}
static inline uint64_t group_number(const struct item *item) {
  return linear(item->group_id, item->launch->group_count);
}

/* Whether `work` gets an address for it. */
static inline bool may_be_buffer(uint32_t kind) {
  return kind == ARGUMENT_SURFACE || kind == ARGUMENT_POINTER;
}

/* workers.c: to be called `command->workers` times for each launch. */
void work(struct command *command, void *const *buffers);

/* slm.c: local accessors follow the code's own SLM, in the order of the parameters. Returns the total. */
uint64_t lay_out_slm(struct command *command);

/* polling.c: the threads that are waiting for a command. */
extern _Atomic unsigned waiting_threads;

/* reports.c */
const char *site_of(const struct code *code, uint32_t site);
void report(const struct item *item, uint32_t site, struct finding finding);
void report_and_end(const struct item *item, uint32_t site,
                    struct finding finding); /* returns only in Python */
void report_on_launch(const struct command *command, struct finding finding);
void end_failed_process(const struct launch *launch);

/* crashes.c */
void catch_crashes(void);
bool catches_crashes(void); /* unless the program has put its own handler in place of ours */
extern bool (*_Atomic excuse_fault)(uint64_t address, bool writes); /* of the host, on a protected page */

/* What is known of a launch that the runtime runs by itself. The higher, the likelier to have crashed. */
enum suspicion { ENDED, RECORDED, ENQUEUED, RUNNING };
uintptr_t add_suspect(const char *symbol, enum suspicion suspicion);
void update_suspect(uintptr_t number, enum suspicion suspicion);

/* interrupts.c: inside Python, Ctrl-C ends the kernels that run between these two. */
void begin_interruptible(void), end_interruptible(void);
