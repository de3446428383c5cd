/* What the C files of the run-time checks share. */
#pragma once

#include "../scheduler/scheduler.h"

enum { ACCESS_KINDS = ACCESS_ATOMIC_WRITE + 1 };
extern const char *const ACCESS_NAMES[ACCESS_KINDS];
extern const bool CONFLICTS[ACCESS_KINDS][ACCESS_KINDS];

/* Of one launch. */
struct checks {
  uint32_t traits;
  struct races *races; /* null unless they are looked for */
  struct footprint *footprint;
  _Atomic uint32_t narrow_fence; /* the site of one that was followed by a flag for other groups */
};

struct group_checks {
  void *found_extents; /* a search tree */
  const struct extent *last_found;
  struct group_races *races;
  struct trail *trail;
  struct origins *origins;
};

/* The bytes that one lane, or a whole block, touches. */
struct access {
  const struct item *item;
  uint32_t site;
  enum access_kind kind;
  bool acquires;
  const struct extent *extent;
  uint64_t address, bytes;
  uint32_t lane;                 /* the first */
  uint32_t bytes_of_lane;        /* a block's lanes are its elements */
  const struct message *message; /* null if it is not known what is stored */
  bool is_withheld;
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

/* Cuts an access down to its extent. Returns whether anything is left. */
static inline bool clip(struct access *access) {
  int64_t offset = access->address - access->extent->start, end = offset + access->bytes,
          size = access->extent->size;
  if (offset >= 0 && end <= size) return true;
  if (offset >= size || end <= 0) return false;
  access->message = NULL;
  access->bytes = (end < size ? end : size) - (offset > 0 ? offset : 0);
  if (offset < 0) access->address -= offset;
  return true;
}

static inline char *real_address(const struct access *access, uint64_t address) {
  return (char *)((is_slm(access->extent) ? (uintptr_t)access->item->slm : access->extent->base) + address);
}

/* The byte that a store, whose lanes may have been joined, writes at this distance from its address. */
static inline char stored_byte(const struct access *access, uint64_t distance) {
  const struct message *message = access->message;
  uint64_t lane = access->lane + distance / message->bytes, inside = distance % message->bytes;
  return message
      ->data[lane * message->lane_stride + inside / message->element_bytes * message->element_stride +
             inside % message->element_bytes];
}

/* bounds.c */
void place_access(struct access *access, const struct extent *variables);

/* In a judge, goes through the lanes of `message` that are still enabled. */
INLINE bool next_lane(const struct item *item, const struct message *message, uint32_t *lane,
                      struct access *access) {
  while (*lane < message->lanes && !message->enabled[*lane]) ++*lane;
  if (*lane == message->lanes || !message->bytes) return false;
  *access = (struct access){.item = item,
                            .message = message,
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

const struct extent *surface_at(const struct launch *launch, uint64_t address);

/* The USM allocation nearest to `address`, or null if none is within `reach` bytes. */
const struct extent *extent_near(const struct item *item, uint64_t address, uint64_t reach);

/* reports.c */
enum race { HARMFUL, SAME_BYTES, UNFENCED };

struct earlier_access {
  uint32_t site;
  enum access_kind kind;
  uint32_t bytes;
  uint64_t group, local; /* linear ids */
};

void report_outside(const struct access *access);
void report_freed(const struct access *access);
void report_not_usm(const struct access *access);
void report_foreign(const struct access *access);
void report_beyond_range(const struct access *access);
void report_huge_surface(const struct access *access);
void report_uninitialized(const struct access *access, uint64_t address, const char *problem, char *details);
void report_misaligned(const struct access *access, uint32_t alignment, bool is_needed);
void report_wrapped(const struct access *access, int64_t true_offset);
void report_race(const struct access *access, uint64_t address, const struct earlier_access *earlier,
                 enum race race);

/* races.c */
struct races *create_races(void);
void destroy_races(struct races *races);
void destroy_group_races(struct group_races *group);

/* footprints.c */
void collect_trail(const struct launch *launch, struct trail *trail); /* which it frees */
void hand_over_footprint(const struct launch *launch);

/* slices.c */
void narrow_to_slice(struct extent *extent, uint64_t pointer);

/* undefined.c */
void begin_shadows(struct launch *launch);
