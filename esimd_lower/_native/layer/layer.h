/* What the scheduler and the checks see of the layer. */
#pragma once

#include <stdlib.h>

#include "abi.h"
#include "faults.h"

#define ESIMD_EXPORT __attribute__((visibility("default")))
#define LENGTH(array) (sizeof(array) / sizeof *(array))

enum { BARRIER_COUNT = 32 }; /* named barriers; number 0 is the work-group's own */

/* A translated kernel. */
struct code {
  void (*run)(uint64_t count, struct item *first);
  uint64_t serial; /* unique in this process */
  uint32_t traits, slm_size, site_count, root_count;
  const char **sites;
  const char *obstacle; /* why it cannot be compared, or empty */
  struct root {
    uint32_t argument, offset, is_written; /* each argument, and then the pointers inside them */
    uint32_t stride, needs_groups_of_one;
  } *roots;
  uint32_t variable_count;
  void **variables;
  size_t *variable_sizes;
};

/* One call of clEnqueueNDRangeKernel. In a graph it is launched many times, one after another. */
struct command {
  const struct code *code;
  const char *symbol, *name; /* the second as its author would write it */
  struct findings *findings;
  const char **fault, *own_fault; /* the second is reported as a finding */
  uint32_t check, dimensions, argument_count, workers;
  uint64_t global_offset[3], global_size[3], local_size[3];
  uint64_t slm_size, slm_limit;
  uint64_t task; /* see checks/timeline.c */
  uint64_t seed;
  bool is_shuffled, runs_alone; /* the second: on one thread, and on fibers */
  void *context;
  struct argument *arguments; /* without the addresses of buffers */
  char *values;
  struct image *image;
  struct outline *outline;

  /* For checks/comparing.c. */
  bool is_compared;
  bool is_rerun;           /* which must leave no trace */
  struct journal *journal; /* null unless its writes may have to be undone */
  const char *trouble;     /* an error that it has had, if it has a journal */
  uint32_t trouble_site;

  pthread_mutex_t lock;
  struct launch *launch; /* the one under way */
  uint32_t finished_workers;
};

#define INLINE static inline __attribute__((always_inline))

static inline uint64_t linear(const uint64_t id[3], const uint64_t size[3]) {
  return (id[2] * size[1] + id[1]) * size[0] + id[0];
}

static inline uint64_t volume(const uint64_t size[3]) { return size[0] * size[1] * size[2]; }
static inline uint32_t group_size(const struct item *item) { return volume(item->launch->local_size); }
static inline uint32_t local_number(const struct item *item) {
  return linear(item->local_id, item->launch->local_size);
}

/* Whether the stub has a parameter for it. */
static inline bool may_be_buffer(uint32_t kind) {
  return kind == ARGUMENT_SURFACE || kind == ARGUMENT_POINTER;
}

/* scheduler/workers.c: what the stub calls, `command->workers` times for each launch. */
void work(struct command *command, void *const *buffers);

/* checks/comparing.c: the same for a command that is compared, which has one worker. */
void work_and_compare(struct command *command, void *const *buffers);

/* crashes.c: says which kernel this thread runs, or null. */
void note_running(const struct command *command);

/* allocations.c */
enum { ALLOCATION_ALIGNMENT = 64, PAGE_BYTES = 4096 }; /* the first is the least */

struct allocation {
  uint64_t start, size;
  const char *kind; /* "host", "device", "shared" or "tensor" */
  const char *name;
  void *context, *whole; /* the second is what the runtime gave us */
  bool freed, has_own_pages;
};

static inline bool is_device_usm(const struct allocation *allocation) { return *allocation->kind == 'd'; }

/* The USM allocation that holds `address`, else the nearest one. False if there has been none. */
bool find_allocation(uint64_t address, struct allocation *found);

/* checks/timeline.c: the threads that are waiting for a command. */
extern _Atomic unsigned waiting_hosts;

/* findings.c */

#define WARNING(kind) "?" kind

/* Counts one occurrence of `kind`, a string literal, at a site of the kernel. The first occurrence is stored
   with the work-item's ids and `message`, and `details` if not null: members of a JSON object. Frees both. */
void report(const struct item *item, uint32_t site, const char *kind, char *message, char *details);

/* Counts an occurrence only if `report` has seen one before, which spares the caller the formatting. */
bool count_repeat(const struct item *item, uint32_t site, const char *kind);
void count_traffic(const struct item *item, uint32_t site, const char *measure, uint64_t amount);

/* The same for a finding about two sites, which count as one pair in either order. */
void report_pair(const struct item *item, uint32_t site, uint32_t other, const char *kind, char *message,
                 char *details);
bool count_repeated_pair(const struct item *item, uint32_t site, uint32_t other, const char *kind);
bool has_reported(const struct item *item, uint32_t site, uint32_t other, const char *kind);

/* For what no one work-item has done. `kernel` may be empty. */
void report_outside_launch(const char *kind, const char *kernel, const char *site, uint32_t site_number,
                           char *message, char *details);

/* For what a launch has done as a whole. `site` is one of `code`'s. */
void report_on_launch(const struct command *command, const struct code *code, uint32_t site, const char *kind,
                      char *message, char *details);

/* `kind` is "checked", "unchecked" or one of `Outcome.remarks`, and is never freed. */
void count_launch(struct findings *findings, const char *kind, const char *kernel);
void note_trouble(const struct item *item, uint32_t site, const char *kind, const char *message);
void count_uncompared(const struct command *command, const char *reason);

const char *kept_name(const char *name); /* slices.c: a copy that is never freed */
char *json_string(const char *text);

/* JSON members that name a work-item. */
char *ids_json(const uint64_t global[3], const uint64_t local[3], const uint64_t group[3]);

/* The JSON object that describes a site. */
const char *site_json(const struct launch *launch, uint32_t site);

/* After a finding from which a kernel cannot go on. Returns only inside a Python process. */
void end_failed_process(const struct launch *launch);

/* support.c: these die when memory runs out. */
void *allocate(size_t count, size_t size); /* zeroed */
void *reallocate(void *old, size_t count, size_t size);
void *duplicate(const void *data, size_t size);
char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

/* support.c: renumbers a new file, lest it become a standard stream that the program has closed. */
int above_standard_streams(int file);
