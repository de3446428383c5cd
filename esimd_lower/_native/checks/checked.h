/* What the C files of the run-time checks share. */
#pragma once

#include "../scheduler/scheduler.h"

enum { ACCESS_KINDS = ACCESS_ATOMIC_WRITE + 1 };

/* Of one launch. */
struct checks {
  uint32_t traits;
  struct races *races; /* null unless they are looked for */
};

struct group_checks {
  void *found_extents; /* a search tree */
  const struct extent *last_found;
  struct group_races *races;
};

/* The bytes that one lane, or a whole block, touches. */
struct access {
  const struct item *item;
  uint32_t site;
  enum access_kind kind;
  bool acquires;
  const struct extent *extent;
  uint64_t address, bytes;
  uint32_t lane;          /* the first */
  uint32_t bytes_of_lane; /* a block's lanes are its elements */
};

static inline bool holds(const struct extent *extent, uint64_t address, uint64_t bytes) {
  return bytes <= extent->size && address - extent->start <= extent->size - bytes;
}

static inline bool is_slm(const struct extent *extent) {
  return extent->kind == EXTENT_SLM || extent->kind == EXTENT_LOCAL_ACCESSOR;
}

enum { NEIGHBOURHOOD = 4096 }; /* bytes around an allocation in which a stray address is blamed on it */

static inline bool is_placed(const struct extent *extent) {
  return extent->kind != EXTENT_UNKNOWN && extent->kind != EXTENT_NOT_USM && !extent->freed;
}

/* bounds.c */
void place_access(struct access *access, const struct extent *variables);

/* In a judge, goes through the lanes of `message` that are still enabled. */
INLINE bool next_lane(const struct item *item, const struct message *message, uint32_t *lane,
                      struct access *access) {
  while (*lane < message->lanes && !message->enabled[*lane]) ++*lane;
  if (*lane == message->lanes || !message->bytes) return false;
  *access = (struct access){.item = item,
                            .site = message->site,
                            .kind = message->kind,
                            .acquires = message->acquires,
                            .extent = message->extent,
                            .address = message->addresses[*lane],
                            .bytes = message->bytes,
                            .lane = (*lane)++,
                            .bytes_of_lane = message->lanes > 1 ? message->bytes : message->element_bytes};
  if (!is_placed(access->extent)) place_access(access, message->variables);
  const struct extent *extent = access->extent;
  /* An offset that is a small negative number lies before the start, not 4 GiB after it. */
  if ((is_slm(extent) || extent->base) && !holds(extent, access->address, 1) && !(extent->size >> 31))
    access->address = (int32_t)access->address;
  return true;
}

#define FOR_EACH_LANE(access)                                                                                \
  struct access access;                                                                                      \
  for (uint32_t lane = 0; next_lane(item, message, &lane, &access);)

/* extents.c */
struct group_checks *checks_of(const struct item *item);

/* The buffer, USM allocation or variable that holds `address`, or null. `variables` ends with an UNKNOWN. */
const struct extent *extent_at(const struct item *item, uint64_t address, const struct extent *variables);

/* The USM allocation nearest to `address`, or null if none is within `reach` bytes. */
const struct extent *extent_near(const struct item *item, uint64_t address, uint64_t reach);

/* reports.c */
struct earlier_access {
  uint32_t site;
  enum access_kind kind;
  uint32_t bytes;
  uint64_t group, local; /* linear ids */
};

void report_outside(const struct access *access);
void report_freed(const struct access *access);
void report_not_usm(const struct access *access);
void report_misaligned(const struct access *access, uint32_t alignment);
void report_wrapped(const struct access *access, int64_t true_offset);
void report_race(const struct access *access, uint64_t address, const struct earlier_access *earlier);

/* races.c */
struct races *create_races(void);
void destroy_races(struct races *races);
void destroy_group_races(struct group_races *group);
