/* Finds the allocation or the declared slice at an address. */
#include <search.h>

#include "memory/memory.h"

static struct lock lock;
static void *usm, *slices; /* search trees of allocations that do not overlap */
static struct allocation *tensors;
static size_t tensor_count;

/* Those that overlap are equal. */
static int compare(const void *left, const void *right) {
  const struct memory *a = left, *b = right;
  return a->start + a->size <= b->start ? -1 : b->start + b->size <= a->start;
}

static struct allocation *find(void **tree, uint64_t start, uint64_t size) {
  struct allocation **found = tfind(&(struct memory){.start = start, .size = size}, tree, compare);
  return found ? *found : NULL;
}

static void clear(void **tree, uint64_t start, uint64_t size) {
  for (struct allocation *old; (old = find(tree, start, size)); free(old)) tdelete(old, tree, compare);
}

static void replace(void **tree, struct allocation new) {
  HOLD(&lock);
  clear(tree, new.memory.start, new.memory.size);
  add_to_tree(tree, duplicate(&new, sizeof new), compare);
}

void add_allocation(struct allocation new) { replace(&usm, new); }

struct allocation mark_freed(void *pointer) {
  HOLD(&lock);
  struct allocation *found = find(&usm, (uintptr_t)pointer, 1), before = {0};
  if (!found || found->memory.start != (uintptr_t)pointer) return before;
  before = *found, found->is_freed = true;
  clear(&slices, found->memory.start, found->memory.size);
  return before;
}

void mark_released(uint64_t start) {
  HOLD(&lock);
  find(&usm, start, 1)->is_released = true;
}

void replace_tensors(struct allocation *sorted, size_t count) {
  HOLD(&lock);
  free(tensors);
  tensors = sorted, tensor_count = count;
}

/* A tensor may borrow live USM, or have been given the memory of USM that was freed. */
static const struct allocation *touching(uint64_t start, uint64_t size) {
  struct allocation *own = find(&usm, start, size);
  const struct allocation *tensor = !tensor_count ? NULL
                                                  : bsearch(&(struct memory){.start = start, .size = size},
                                                            tensors, tensor_count, sizeof *tensors, compare);
  if (!own || !tensor) return own ?: tensor;
  bool is_storage = own->memory.start == tensor->memory.start && own->memory.size == tensor->memory.size;
  if (is_storage) own->memory.name = tensor->memory.name;
  return own->is_freed && (own->is_released || !is_storage) ? tensor : own;
}

bool find_allocation(uint64_t address, uint64_t reach, struct allocation *found) {
  HOLD(&lock);
  const struct allocation *best = touching(address, 1);
  for (uint64_t distance = 1; !best && distance <= reach && distance <= address; distance *= 2)
    best = touching(address - distance, distance) ?: touching(address, distance);
  if (best) *found = *best;
  return best;
}

/* For <sycl/esimd_check.hpp>. */
ESIMD_EXPORT void esimd_check_declare_region(const void *start, size_t size, const char *name) {
  struct memory slice = {.start = (uintptr_t)start, .size = size, .name = interned(name ?: "")};
  if (size) replace(&slices, (struct allocation){.memory = slice});
}

ESIMD_EXPORT void esimd_check_release_region(const void *start) {
  HOLD(&lock);
  clear(&slices, (uintptr_t)start, 1);
}

void narrow_to_slice(struct memory *whole, uint64_t pointer) {
  HOLD(&lock);
  const struct allocation *found = find(&slices, pointer, 1);
  if (!found || found->memory.start < whole->start) return;
  if (found->memory.start + found->memory.size > whole->start + whole->size) return;
  whole->start = found->memory.start, whole->size = found->memory.size, whole->name = found->memory.name;
  whole->is_slice = true;
}
