/* Freed USM is held back for a while. Otherwise the next allocation would take its place, and a stale pointer
   would look valid. */
#include <stdlib.h>

#include "../layer/opencl.h"
#include "checked.h"

enum { QUARANTINE_BYTES = 256 << 20, OVERHEAD = 2 * PAGE_BYTES }; /* bytes; the second for each block */

struct block {
  struct block *newer;
  struct allocation allocation;
  uint64_t cost;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct block *oldest, *newest;
static uint64_t total;

/* The newest block stays, however large it is. */
static struct block *take_excess(void) {
  pthread_mutex_lock(&lock);
  struct block *block = total > QUARANTINE_BYTES && oldest != newest ? oldest : NULL;
  if (block) {
    oldest = block->newer;
    total -= block->cost;
  }
  pthread_mutex_unlock(&lock);
  return block;
}

void checks_quarantine(const struct allocation *freed, void (*release)(const struct allocation *)) {
  struct block *block = allocate(1, sizeof *block);
  *block = (struct block){NULL, *freed, freed->size + OVERHEAD};
  pthread_mutex_lock(&lock);
  *(newest ? &newest->newer : &oldest) = block;
  newest = block;
  total += block->cost;
  pthread_mutex_unlock(&lock);
  while ((block = take_excess())) {
    release(&block->allocation);
    free(block);
  }
}
