/* Freed USM is held back for a while. Otherwise the next allocation would take its place, and a stale pointer
   would look valid. */
#include "memory/memory.h"

enum { QUARANTINE_BYTES = 256 << 20, OVERHEAD_BYTES = 2 * PAGE_BYTES };

static struct lock lock;
static struct block {
  struct block *newer;
  struct allocation allocation;
} *oldest, *newest;
static uint64_t total;

/* Adds `new` if there is one. The newest block stays, however large it is. */
static struct block *take_excess(struct block *new) {
  HOLD(&lock);
  if (new)
    newest = *(newest ? &newest->newer : &oldest) = new,
    total += new->allocation.memory.size + OVERHEAD_BYTES;
  struct block *block = total > QUARANTINE_BYTES && oldest != newest ? oldest : NULL;
  if (block) oldest = block->newer, total -= block->allocation.memory.size + OVERHEAD_BYTES;
  return block;
}

void quarantine(const struct allocation *freed, void (*release)(const struct allocation *)) {
  struct block *new = duplicate(&(struct block){NULL, *freed}, sizeof *new);
  for (struct block *block; (block = take_excess(new)); new = NULL) release(&block->allocation), free(block);
}
