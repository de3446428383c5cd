/* The checks of what the host does: its commands, its waits, and its own accesses to USM. They run only under
   esimd-run. All of the host's threads count as one. */
#pragma once

#include "../layer/opencl.h"
#include "checked.h"

enum { MOST_TASKS = 256 }; /* that are remembered */

/* Some USM that a command has touched. */
struct span {
  uint64_t start, end;
  uint32_t site;
  enum access_kind kind;
};

struct footprint {
  struct span *spans; /* by their starts, once the command has ended */
  size_t count;
  char **sites; /* JSON */
  uint32_t site_count;
  char *kernel; /* empty for a copy or a fill */
};

struct task_set {
  uint64_t words[MOST_TASKS / 64];
};

/* A command in a queue. */
struct task {
  uint64_t serial; /* zero for an empty slot */
  cl_command_queue queue;
  cl_event event;
  bool is_open; /* the host has not waited for it */
  bool has_ended, is_barrier;
  struct task_set earlier, unordered;
  struct footprint footprint;
  struct span
      borrowed; /* memory of the host's that it copies from or to; its site is the footprint's first */
};

static inline bool is_writing(enum access_kind kind) {
  return kind == ACCESS_WRITE || kind == ACCESS_ATOMIC_WRITE;
}

/* timeline.c. A command is known by its serial, which is zero without checks. */
extern struct task tasks[MOST_TASKS];
extern _Atomic unsigned borrowing_tasks;
void lock_timeline(void), unlock_timeline(void);
bool holds_timeline(void);
bool settle(void); /* closes the pages if nothing runs, and says whether that is so */
struct task *find_task(uint64_t serial);
bool has_task(const struct task_set *set, const struct task *task);
void close_task(struct task *task); /* and those before it */

/* footprints.c: under the lock. It takes over the footprint. */
void set_footprint(struct task *task, struct footprint footprint);
void free_footprint(struct footprint *footprint);
void report_early_access(const struct task *task, const struct span *span, uint64_t address, bool writes);

/* pages.c: under the lock. */
void open_pages(void), close_pages(void);

/* host_reports.c */
bool is_library(const char *path, const char *name); /* whether the file's own name starts so */
char *host_site(void);
char *usm_place(uint64_t address);
void report_on_host(const char *kind, char *site, char *message, char *details); /* frees all three */

/* copies.c */
void check_freeing(uint64_t start, uint64_t size);

/* undefined.c */
void mark_written_by_ordinary(const uint64_t *pointers, size_t count);
