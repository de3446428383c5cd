/* Shared local memory. A thread runs one work-group at a time, so each thread has one arena.

   ESIMD code cuts a pointer into SLM to 32 bits and takes that for the offset. An arena starts at a multiple
   of 4 GiB, which makes that true however the pointer was passed around. */
#include <pthread.h>
#include <sys/mman.h>

#include "layer.h"

enum {
  ARENA_BYTES =
      SLM_WINDOW + (1 << 20), /* an access may start at the window's end; untouched pages are free */
  FIRST_SLOT = 1 << 12,       /* in units of 4 GiB: above the program, below the libraries */
  LAST_SLOT = 1 << 14,
};

static _Thread_local char *arena;
static pthread_key_t owner;

static void unmap(void *memory) { munmap(memory, ARENA_BYTES); }
static void create_key(void) { pthread_key_create(&owner, unmap); }

static char *map_arena(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, create_key);
  for (uintptr_t slot = FIRST_SLOT; slot <= LAST_SLOT; slot++) {
    void *wanted = (void *)(slot << 32);
    void *memory =
        mmap(wanted, ARENA_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) break;
    if (memory == wanted) {
      pthread_setspecific(owner, memory);
      return memory;
    }
    unmap(memory);
  }
  die("cannot map memory for SLM");
}

char *thread_slm(void) { return arena ? arena : (arena = map_arena()); }

/* Unlike other host functions it is given no item, so that a kernel's item need not exist in memory. */
ESIMD_EXPORT char *esimd_slm(void) { return thread_slm(); }
