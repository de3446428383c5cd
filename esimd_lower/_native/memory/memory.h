/* The memory that kernels may reach by pointer: USM, the slices of pools, and tensors. */
#pragma once

#include "base/base.h"

enum { ALLOCATION_ALIGNMENT = 64 }; /* the least */

struct allocation {
  struct memory memory;
  void *context;
  void *block; /* that the runtime gave us for it */
  bool is_freed, has_own_pages;
  bool is_released; /* to the runtime, so that the host may have got its memory since */
};

static inline bool overlaps(const struct memory *memory, uint64_t start, uint64_t end) {
  return start < memory->start + memory->size && memory->start < end;
}

/* allocations.c. Freed USM stays until its memory is handed out again. */
void add_allocation(struct allocation new);
struct allocation mark_freed(void *pointer); /* as it was before; its size is zero if `pointer` starts none */
void mark_released(uint64_t start);
void replace_tensors(struct allocation *sorted, size_t count);

/* The allocation that holds `address`, or else one of the nearest within `reach` bytes. */
bool find_allocation(uint64_t address, uint64_t reach, struct allocation *found);
void narrow_to_slice(struct memory *memory, uint64_t pointer);

/* quarantine.c: takes the place of freeing USM, and calls `release` later. */
void quarantine(const struct allocation *freed, void (*release)(const struct allocation *));

/* tensors.c */
void locate_tensors(void);
