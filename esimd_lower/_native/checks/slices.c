/* The slices of a pool, which a program declares through <sycl/esimd_check.hpp>. */
#include <search.h>
#include <string.h>

#include "checked.h"

struct slice {
  uint64_t start, size;
  const char *name;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *slices, *names; /* search trees; a name is kept for good, as a launch may still use it */

/* Those that overlap are equal. */
static int compare(const void *left, const void *right) {
  const struct slice *a = left, *b = right;
  return a->start + a->size <= b->start ? -1 : b->start + b->size <= a->start;
}

static void drop_overlapping(struct slice key) {
  for (struct slice **found; (found = tfind(&key, &slices, compare));) {
    struct slice *old = *found;
    tdelete(old, &slices, compare);
    free(old);
  }
}

const char *kept_name(const char *name) {
  int (*compare_names)(const void *, const void *) = (void *)strcmp;
  take_lock(&lock);
  char **kept = tfind(name, &names, compare_names) ?: tsearch(format("%s", name), &names, compare_names);
  if (!kept) die("out of memory");
  name = *kept;
  drop_lock();
  return name;
}

ESIMD_EXPORT void esimd_check_declare_region(const void *start, size_t size, const char *name) {
  struct slice slice = {(uintptr_t)start, size, kept_name(name ?: "")};
  if (!size) return;
  take_lock(&lock);
  drop_overlapping(slice);
  if (!tsearch(duplicate(&slice, sizeof slice), &slices, compare)) die("out of memory");
  drop_lock();
}

void forget_slices(uint64_t start, uint64_t size) {
  take_lock(&lock);
  drop_overlapping((struct slice){start, size, NULL});
  drop_lock();
}

ESIMD_EXPORT void esimd_check_release_region(const void *start) { forget_slices((uintptr_t)start, 1); }

void narrow_to_slice(struct extent *extent, uint64_t pointer) {
  take_lock(&lock);
  struct slice **found = tfind(&(struct slice){pointer, 1, NULL}, &slices, compare);
  if (found && holds(extent, (*found)->start, (*found)->size))
    extent->usm_kind = *extent->usm_kind == 't' ? "host" : extent->usm_kind, extent->start = (*found)->start,
    extent->size = (*found)->size, extent->name = (*found)->name;
  drop_lock();
}
