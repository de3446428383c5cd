/* The checks of what the host does: its commands, its waits, and its own accesses to USM. All of its threads
   count as one. A task is a command in a queue, known by its serial number; queues and events are mere names.
 */
#pragma once

#include "checks/checks.h"

/* timeline.c */
struct submission {
  const void *queue;
  bool follows_queue; /* it runs after all that is in its queue */
  bool is_barrier;    /* all that is later put there runs after it */
  unsigned count;
  void *const *events; /* that it waits for */
};
uint64_t begin_task(struct submission submission);
void add_dependency(uint64_t task, uint64_t earlier);
void *name_task(uint64_t task, void *event); /* returns an event that is no longer needed, or null */
void end_task(uint64_t task), cancel_task(uint64_t task); /* one of them, once */
void let_end(uint64_t task);
uint64_t newest_task(void);
bool hides_end(const void *event);
void note_event_wait(const void *event, bool has_ended);
void note_queue_wait(const void *queue, uint64_t newest);

/* footprints.c */
void note_given_memory(const struct launch *launch);
void collect_footprint(const struct launch *launch, struct group_footprint *part); /* which it frees */
void set_footprint(uint64_t task, struct span *spans, size_t count);               /* likewise */
void note_freed_usm(const struct memory *memory);

/* copies.c. Either address may be zero. */
struct transfer {
  uint64_t target, source, size;
  const char *site;
};
void judge_transfer(struct transfer *transfer); /* it may cut the size */
void note_transfer(uint64_t task, const struct transfer *transfer);
void move_shadow(void *transfer);
bool is_borrowed(uint64_t start, uint64_t size); /* by a copy, which is then reported */
extern _Atomic unsigned borrowing_tasks;

struct rectangle {
  uint64_t start, size[3], row, slice;
};
void define_rectangle(void *rectangle);

/* ordinary.c */
struct words {
  size_t count;
  uint64_t list[];
};
void note_ordinary_argument(const void *value, size_t size);
struct words *take_ordinary_arguments(void); /* null if there are none */
void define_reachable(void *words);

/* preloaded.c */
void take_accessor_ranges(struct argument *arguments, size_t count);

/* pages.c */
void open_to_host(uint64_t start), guard_device_memory(const struct memory *memory);
