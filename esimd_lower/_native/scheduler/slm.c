/* Shared local memory: an arena for each group that is under way.

   ESIMD code cuts a pointer into SLM to 32 bits and takes that for the offset. An arena starts at a multiple
   of 4 GiB, which makes that true however the pointer was passed around. */
#include <sys/mman.h>

#include "scheduler/scheduler.h"

enum {
  ARENA_BYTES =
      SLM_WINDOW + (1 << 20), /* an access may start at the window's end; untouched pages are free */
  GAP_SLOTS = 256,            /* in units of 4 GiB, between the libraries and the first arena below them */
};

enum { LOCAL_ACCESSOR_ALIGNMENT = 16 }; /* bytes; the most that a block message needs */

static struct lock lock;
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
  die(FAILURE_NO_SLM);
}

char *take_slm(void) {
  HOLD(&lock);
  char *arena = spares ?: map_arena();
  spares = *(char **)arena;
  *(char **)arena = NULL;
  return arena;
}

void release_slm(char *arena) {
  HOLD(&lock);
  *(char **)arena = spares;
  spares = arena;
}

uint64_t lay_out_slm(struct command *command) {
  uint64_t end = command->code->slm_size;
  for (uint32_t i = 0; i < command->kernel->facts.argument_count && end <= UINT32_MAX; i++) {
    struct argument *argument = &command->arguments[i];
    if (argument->kind != ARGUMENT_LOCAL) continue;
    argument->address = (end + LOCAL_ACCESSOR_ALIGNMENT - 1) & -(uint64_t)LOCAL_ACCESSOR_ALIGNMENT;
    if (__builtin_add_overflow(argument->address, argument->size, &end)) return UINT64_MAX;
  }
  return end;
}

/* For `slm_init` with a size that is known only now. Each work-item calls it, before it uses SLM. */
void reserve_slm(struct item *item, uint32_t site, uint32_t size) {
  struct launch *launch = item->launch;
  struct command *command = (struct command *)launch->command;
  uint64_t limit = command->kernel->facts.slm_limit;
  if (size > limit) return report_and_end(item, site, FINDING(SLM_SIZE, size, limit));
  if (size <= __atomic_load_n(&launch->slm_size, __ATOMIC_ACQUIRE)) return;
  HOLD(&command->lock);
  if (size <= launch->slm_size) return;
  ANNOUNCE(launch, grow_slm, launch, size);
  __atomic_store_n(&launch->slm_size, size, __ATOMIC_RELEASE);
}
