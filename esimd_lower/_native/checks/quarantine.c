/* Freed USM is held back for a while. Otherwise the next allocation would take its place, and a stale pointer
   would look valid. */
#include <stdlib.h>

#include "../layer/opencl.h"
#include "checked.h"

enum { QUARANTINE_BYTES = 256 << 20, LEAST_COST = 4096 }; /* bytes; the second bounds the number of blocks */

struct block {
  struct block *newer;
  void *context, *pointer;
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

void checks_quarantine(void *context, void *pointer, uint64_t size, void (*release)(void *, void *)) {
  struct block *block = allocate(1, sizeof *block);
  *block = (struct block){NULL, context, pointer, size > LEAST_COST ? size : LEAST_COST};
  next.clRetainContext(context);
  pthread_mutex_lock(&lock);
  *(newest ? &newest->newer : &oldest) = block;
  newest = block;
  total += block->cost;
  pthread_mutex_unlock(&lock);
  while ((block = take_excess())) {
    release(block->context, block->pointer);
    next.clReleaseContext(block->context);
    free(block);
  }
}
