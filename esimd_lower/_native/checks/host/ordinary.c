/* What an ordinary kernel does is not seen. So all counts as written that it can reach, also through a table
   of pointers. */
#include "checks/host/host.h"

enum { MOST_TABLE_BYTES = 1 << 16, MOST_FOLLOWED = 4096, MOST_WORDS = 1024 };

/* All that might be a pointer in the arguments that this thread has set since its last launch. */
static _Thread_local struct words *given;

void note_ordinary_argument(const void *value, size_t size) {
  if (!given) given = allocate(1, sizeof *given + MOST_WORDS * sizeof *given->list);
  for (size_t at = 0; value && at + 8 <= size && given->count < MOST_WORDS; at += 8)
    memcpy(&given->list[given->count++], (const char *)value + at, 8);
}

struct words *take_ordinary_arguments(void) {
  struct words *taken = given;
  return given = NULL, taken;
}

void define_reachable(void *words) {
  const uint64_t *pointers = ((struct words *)words)->list;
  struct memory *reached = reallocate(NULL, MOST_FOLLOWED, sizeof *reached);
  for (size_t count = ((struct words *)words)->count, known = 0, done = 0;; done++) {
    for (size_t i = 0; i < count && known < MOST_FOLLOWED; i++) {
      struct allocation found;
      if (!find_allocation(pointers[i], 1, &found) || found.is_freed) continue;
      size_t place = 0;
      while (place < known && reached[place].start != found.memory.start) place++;
      if (place == known) reached[known++] = found.memory;
    }
    if (done == known) return free(reached);
    const struct memory *next = &reached[done];
    if (next->kind == MEMORY_DEVICE) mark_shadow(NULL, next->start, next->size, 0);
    pointers = (const uint64_t *)next->start;
    count = next->size <= MOST_TABLE_BYTES ? next->size / sizeof *pointers : 0;
  }
}
