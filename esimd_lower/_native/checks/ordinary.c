/* Ordinary kernels are not checked. So they are named in the summary, and what they may write counts as
 * written. */
#include <string.h>

#include "host.h"

enum { MOST_WORDS = 1024 };

/* All that might be a pointer in the arguments that this thread has set since its last launch. */
struct words {
  size_t count;
  uint64_t list[MOST_WORDS];
};
static _Thread_local struct words *given;

void note_ordinary_argument(const void *value, size_t size) {
  if (!(settings.target.check & CHECK_UNINIT) || !value) return;
  if (!given) given = allocate(1, sizeof *given);
  for (size_t at = 0; at + 8 <= size && given->count < MOST_WORDS; at += 8)
    memcpy(&given->list[given->count++], (const char *)value + at, 8);
}

static void mark(void *argument) {
  const struct words *words = argument;
  mark_written_by_ordinary(words->list, words->count);
}

void note_ordinary_launch(struct enqueueing *command, const char *symbol) {
  if (!settings.target.check) return;
  count_launch(settings.findings, "unchecked", symbol);
  take_accessor_ranges(NULL, 0);
  if (!given) return;
  if (command) run_first(command, mark, given, offsetof(struct words, list[given->count]));
  else mark(given);
  free(given), given = NULL;
}
