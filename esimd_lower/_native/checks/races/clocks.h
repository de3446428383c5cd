/* Vector clocks that are cheap to pass on.

   A launch may have millions of work-items, and most hand-overs are never asked about. So joining two clocks
   only makes a node that points at both. The first question to a node turns it into a trie from actor to
   time, which shares all that it can with the tries of its parts. Nothing changes once it is made, so other
   threads may read it. */
#pragma once

#include "base/base.h"

/* Memory that is freed all at once. */
struct arena {
  struct arena_block *newest;
  size_t used;
};

/* Frees what was allocated since `arena` was equal to `mark`. */
void roll_back(struct arena *arena, struct arena mark);

/* Null knows of nothing. */
struct clock;

/* That all accesses of `actor` before `time` have happened. */
struct clock *fact(struct arena *arena, uint64_t actor, uint64_t time);
struct clock *join(struct arena *arena, struct clock *first, struct clock *second);

/* The time before which the accesses of `actor` are known; zero if none is. */
uint64_t known_time(struct arena *arena, struct clock *clock, uint64_t actor);
