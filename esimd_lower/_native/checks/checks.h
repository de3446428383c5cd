/* What the C files of the run-time checks share. */
#pragma once

#include "memory/memory.h"
#include "scheduler/scheduler.h"

enum { ACCESS_KINDS = ACCESS_ATOMIC_WRITE + 1 };
extern const bool CONFLICTS[ACCESS_KINDS][ACCESS_KINDS];

/* observer.c */
void observe(struct command *command, enum check checks);

/* comparing.c: in place of `work`, for a command with one worker. */
void work_and_compare(struct command *command, void *const *buffers);

/* Some USM that a command has touched. */
struct span {
  uint64_t start, end;
  const char *site;
  uint32_t site_number;
  enum access_kind kind;
};

/* Of one launch. */
struct checks {
  uint32_t traits, lanes, granule_bits;
  struct races *races; /* null unless they are looked for */
  struct span *spans;  /* its footprint */
  size_t span_count;
  _Atomic uint32_t narrow_fence; /* the site of one that was followed by a flag for other groups */
};

struct group_checks {
  void *found_extents; /* a search tree */
  const struct extent *last_found;
  struct group_races *races;
  struct group_footprint *footprint;
  struct overflows *overflows;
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

static inline bool is_writing(enum access_kind kind) {
  return kind == ACCESS_WRITE || kind == ACCESS_ATOMIC_WRITE;
}
static inline bool is_usm(const struct extent *extent) {
  return extent->kind >= MEMORY_HOST;
} /* or a tensor */

static inline uint64_t most_slm(const struct command *command) {
  return command->code->traits & TRAIT_SIZES_SLM ? command->kernel->facts.slm_limit : command->form.slm_size;
}

static inline struct group_checks *checks_of(const struct item *item) {
  return item->group->observed ?: (item->group->observed = allocate(1, sizeof(struct group_checks)));
}

static inline bool is_slm(const struct extent *extent) {
  return extent->kind >= MEMORY_SLM && extent->kind <= MEMORY_GROUP_VARIABLE;
}

enum { NEIGHBOURHOOD = 4096 }; /* bytes around an allocation in which a stray address is blamed on it */

static inline bool is_placed(const struct extent *extent) {
  return extent->kind != MEMORY_UNKNOWN && extent->kind != MEMORY_NOT_USM && !extent->is_freed;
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

/* extents.c */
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

void find_extents(struct launch *launch);

/* The buffer, USM allocation or variable that holds `address`, or null. `variables` ends with an UNKNOWN. */
const struct extent *extent_at(const struct item *item, uint64_t address, const struct extent *variables);

const struct extent *surface_at(const struct launch *launch, uint64_t address);

/* bounds.c */
bool is_readable(const char *start, uint64_t bytes);
/* Adds the facts of the access. */
void report_access(const struct access *access, uint64_t first_bad_byte, struct finding finding);

/* undefined.c */
void begin_shadows(struct launch *launch);
