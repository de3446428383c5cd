/* What the C files of the run-time checks share. Names that kernels see too are mirrored in abi.py. */
#pragma once

#include <pthread.h>

#include "../../_cpu/layer/checks.h"

enum access_kind { READ, WRITE, ATOMIC_READ, ATOMIC_WRITE, ACCESS_KINDS };
enum { ACQUIRES = ACCESS_KINDS }; /* added to the kind of an atomic whose result the kernel looks at */

enum extent_kind {
  UNKNOWN, /* the address was not traced to a pointer */
  PRIVATE,
  VARIABLE,
  NOT_USM, /* it was traced to a pointer that is in no allocation */
  USM,
  BUFFER,
  SLM,
  LOCAL_ACCESSOR
};

/* The memory that a pointer may reach. Kernels compare addresses with the first three members, and call
   `esimd_host_check_*` only if that fails. For surfaces and SLM, an "address" is an offset. */
struct extent {
  uint64_t start;
  uint64_t readable, writable; /* `size`, or zero if every such access has to be looked at */
  uint64_t size;
  uint64_t kind;
  uint64_t base;     /* of a surface: the real address of offset zero */
  uint64_t argument; /* of a buffer or local accessor */
  const char *usm_kind;
  bool freed;
  bool may_race;
};

enum { EXTENT_WORDS = 9 };
_Static_assert(sizeof(struct extent) == 8 * EXTENT_WORDS, "change EXTENT_WORDS here and in abi.py");

enum kernel_trait {
  WRITES_ANYWHERE = 1, /* some write goes through a pointer that is not among its arguments */
  ORDERS_PAIRS = 2     /* it can order some work-items but not others: by named barriers or through flags */
};

/* `launch->checks`, made by the first work-item to start. */
struct checks {
  struct extent *extents; /* UNKNOWN, all of SLM, each argument, then each pointer inside an argument */
  uint32_t extent_count;
  uint32_t traits;
  bool *is_written; /* for each extent */
  bool finds_races;
  uint64_t serial;
  pthread_mutex_t lock; /* of `workers` */
  struct worker *workers;
  struct races *races;
};

enum { UNKNOWN_EXTENT, SLM_EXTENT, FIRST_ARGUMENT_EXTENT };

/* What one thread keeps during one launch. */
struct worker {
  struct worker *next;
  pthread_t thread;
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
  return extent->kind == SLM || extent->kind == LOCAL_ACCESSOR;
}

enum { NEIGHBOURHOOD = 4096 }; /* bytes around an allocation in which a stray address is blamed on it */

/* extents.c */
struct worker *this_worker(struct checks *checks);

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
void look_for_races(const struct access *access);
