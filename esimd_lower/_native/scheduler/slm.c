/* Shared local memory: an arena for each group that is under way.

   ESIMD code cuts a pointer into SLM to 32 bits and takes that for the offset. An arena starts at a multiple
   of 4 GiB, which makes that true however the pointer was passed around. */
#include <inttypes.h>
#include <sys/mman.h>

#include "scheduler.h"

enum {
  ARENA_BYTES =
      SLM_WINDOW + (1 << 20), /* an access may start at the window's end; untouched pages are free */
  GAP_SLOTS = 256,            /* in units of 4 GiB, between the libraries and the first arena below them */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *spares; /* each arena starts with a pointer to the next */

static char *map_arena(void) {
  static uintptr_t tried;
  for (uintptr_t slot; (slot = ((uintptr_t)&lock >> 32) - GAP_SLOTS - tried); tried++) {
    void *wanted = (void *)(slot << 32);
    void *memory =
        mmap(wanted, ARENA_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) break;
    if (memory == wanted) return madvise(memory, ARENA_BYTES, MADV_NOHUGEPAGE), memory;
    munmap(memory, ARENA_BYTES);
  }
  die("cannot map memory for SLM");
}

char *take_slm(void) {
  take_lock(&lock);
  char *arena = spares ?: map_arena();
  spares = *(char **)arena;
  *(char **)arena = NULL;
  drop_lock();
  return arena;
}

void release_slm(char *arena) {
  take_lock(&lock);
  *(char **)arena = spares;
  spares = arena;
  drop_lock();
}

/* For `slm_init` with a size that is known only now. Each work-item calls it, before it uses SLM. */
void reserve_slm(struct item *item, uint32_t site, uint32_t size) {
  struct launch *launch = item->launch;
  struct command *command = (struct command *)launch->command;
  if (size > command->slm_limit) {
    report(item, site, "invalid-slm-size",
           format("%u bytes of SLM are asked for, and the limit is %" PRIu64, size, command->slm_limit),
           NULL);
    end_failed_process(launch);
  } else if (size > __atomic_load_n(&launch->slm_size, __ATOMIC_ACQUIRE)) {
    take_lock(&command->lock);
    if (size > launch->slm_size && command->check)
      launch->extents[SLM_EXTENT].size = launch->extents[SLM_EXTENT].limit = size;
    if (size > launch->slm_size) __atomic_store_n(&launch->slm_size, size, __ATOMIC_RELEASE);
    drop_lock();
  }
}
