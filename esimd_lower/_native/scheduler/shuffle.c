/* --shuffle: other orders that a GPU may choose. They follow from the seed alone. */
#include "scheduler/scheduler.h"

/* Groups change places only among so many work-items, since one may wait for an earlier one. */
enum { WINDOW_ITEMS = MOST_RESIDENT_ITEMS / 4 };

static uint64_t mix(uint64_t x) { /* SplitMix64's */
  x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
  return x ^ x >> 31;
}

/* Each step maps the numbers below a power of two onto themselves. Repeating that until the result is below
   `count` does the same for those. */
uint64_t shuffled(uint64_t number, uint64_t count, uint64_t key) {
  int bits = 64 - __builtin_clzl(count);
  do
    for (uint64_t round = 1; round <= 4; round++) {
      uint64_t noise = mix(mix(key) + round * UINT64_C(0x9e3779b97f4a7c15));
      number = (number * (noise | 1) + (noise >> 32)) & ((UINT64_C(1) << bits) - 1);
      number ^= number >> (bits + 1) / 2;
    }
  while (number >= count);
  return number;
}

uint64_t shuffled_group(const struct launch *launch, uint64_t number) {
  uint64_t window = WINDOW_ITEMS / volume(launch->local_size) + 1, first = number - number % window;
  uint64_t left = volume(launch->group_count) - first;
  return first + shuffled(number - first, left < window ? left : window, launch->command->form.seed + first);
}
