/* The tensors of a PyTorch extension. tensor_watch.hpp names each storage whose address is taken. A storage
   may be resized or freed at any time, so we ask where each one lies before every command. */
#include "memory/memory.h"

/* The extension's functions for a weak reference. `locate` returns false once the storage is gone. */
struct storage_kind {
  bool (*locate)(void *storage, uint64_t *start, uint64_t *size);
  void (*retain)(void *storage), (*release)(void *storage);
};

static struct lock lock = {.rank = RANK_TENSORS};
static struct storage {
  void *handle; /* they are sorted by it */
  const struct storage_kind *kind;
  const char *name;
} *storages;
static size_t count, room;

/* Forgets those that are gone. `found`, unless null, gets the others that have bytes. Returns how many. */
static size_t locate_storages(struct allocation *found) {
  size_t kept = 0, located = 0;
  for (const struct storage *each = storages; each < storages + count; each++) {
    struct memory place = {.kind = MEMORY_TENSOR, .name = each->name};
    if (!each->kind->locate(each->handle, &place.start, &place.size)) each->kind->release(each->handle);
    else storages[kept++] = *each;
    if (found && place.start && place.size) found[located++].memory = place;
  }
  count = kept;
  return located;
}

ESIMD_EXPORT void esimd_note_storage(void *handle, const struct storage_kind *kind, const char *description) {
  struct storage new = {handle, kind, interned(description)};
  HOLD(&lock);
  if (count == room) {
    locate_storages(NULL);
    storages = reallocate(storages, room = 2 * count + 64, sizeof *storages);
  }
  size_t low = 0;
  for (size_t high = count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if ((uintptr_t)storages[middle].handle < (uintptr_t)handle) low = middle + 1;
    else high = middle;
  }
  if (low == count || storages[low].handle != handle) {
    kind->retain(handle);
    memmove(storages + low + 1, storages + low, (count++ - low) * sizeof *storages);
  }
  storages[low] = new;
}

/* By start, and the larger first. */
static int compare(const void *left, const void *right) {
  const struct memory *a = left, *b = right;
  return a->start != b->start ? (a->start > b->start) - (a->start < b->start)
                              : (a->size < b->size) - (a->size > b->size);
}

/* Storages overlap if they borrow one array's memory. A pointer does not tell from which of them it came, so
   they count as one. */
void locate_tensors(void) {
  HOLD(&lock);
  struct allocation *found = allocate(count + 1, sizeof *found);
  size_t located = locate_storages(found), joined = 0;
  qsort(found, located, sizeof *found, compare);
  for (size_t i = 0; i < located; i++) {
    struct memory *each = &found[i].memory, *last = joined ? &found[joined - 1].memory : NULL;
    if (!last || each->start >= last->start + last->size) found[joined++] = found[i];
    else if (each->start + each->size > last->start + last->size)
      last->size = each->start + each->size - last->start;
  }
  replace_tensors(found, joined);
}
