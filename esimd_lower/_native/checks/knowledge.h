/* What a work-item knows to have happened: a vector clock that is cheap to pass on.

   A launch may have millions of work-items, and most hand-overs are never asked about. So joining two pieces
   of knowledge only makes a node that points at both. The first question to a node turns it into a trie from
   actor to time, which shares all that it can with the tries of its parts. Nothing changes once it is made,
   so other threads may read it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Memory that is freed all at once. */
struct arena {
  struct arena_block *newest;
  size_t used;
};

/* Frees what was allocated since `arena` was equal to `mark`. */
void roll_back(struct arena *arena, struct arena mark);

/* Null is knowledge of nothing. */
struct knowledge;

/* That all accesses of `actor` before `time` have happened. */
struct knowledge *fact(struct arena *arena, uint64_t actor, uint64_t time);
struct knowledge *join(struct arena *arena, struct knowledge *first, struct knowledge *second);

/* The time before which the accesses of `actor` are known; zero if none is. */
uint64_t known_time(struct arena *arena, struct knowledge *knowledge, uint64_t actor);
