/* What the files of this folder share. All of it is under `timeline_lock`. */
#pragma once

#include "checks/host/host.h"

enum { MOST_TASKS = 256, MOST_GIVEN = 16, MOST_PROTECTIONS = 4 }; /* that are remembered */

/* Whole pages that the host has no right to touch, or none to write. */
struct protection {
  uint64_t start, end;
  int access; /* that remains */
  struct memory memory;
  struct side user; /* has no size for device memory */
};

struct task_set {
  uint64_t words[MOST_TASKS / 64];
};

struct task {
  unsigned polls;  /* since its end */
  uint64_t serial; /* zero for an empty slot */
  const void *queue;
  bool is_open; /* the host has not waited for it */
  bool has_ended, is_barrier;
  struct task_set earlier, unordered;
  const char *kernel; /* null for a copy or a fill */
  struct span *spans; /* its footprint, by their starts */
  size_t span_count;
  uint64_t given[MOST_GIVEN]; /* the USM that a launch has pointers to, until its footprint is known */
  struct span borrowed;       /* other memory than USM that it copies from or to */
  struct protection protections[MOST_PROTECTIONS];
};

extern struct lock timeline_lock;
extern struct task tasks[MOST_TASKS];
#define FOR_EACH_TASK(each) for (struct task *each = tasks; each < tasks + MOST_TASKS; each++)

static inline struct task *find_task(uint64_t serial) {
  return serial && tasks[serial % MOST_TASKS].serial == serial ? &tasks[serial % MOST_TASKS] : NULL;
}

static inline bool has_task(const struct task_set *set, const struct task *task) {
  return set->words[(task - tasks) / 64] >> (task - tasks) % 64 & 1;
}

static inline struct side side_of(const struct task *task, const struct span *span) {
  return (struct side){task->kernel, span->site, .size = span->end - span->start,
                       .site_number = span->site_number, .access = span->kind};
}

/* timeline.c */
void close_task(struct task *task); /* and those before it */
void settle(void);                  /* closes the pages if nothing runs */

/* pages.c */
void plan_protections(struct task *task), drop_protections(const struct memory *memory);
void open_pages(void), close_pages(void);
