#include "checks/races/clocks.h"

enum { BLOCK_BYTES = 1 << 16, DIGIT_BITS = 2, BRANCHES = 1 << DIGIT_BITS };

struct arena_block {
  struct arena_block *older;
  char bytes[BLOCK_BYTES];
};

static void *take(struct arena *arena, size_t size) {
  if (!arena->newest || arena->used + size > BLOCK_BYTES) {
    struct arena_block *block = reallocate(NULL, 1, sizeof *block);
    block->older = arena->newest;
    *arena = (struct arena){block, 0};
  }
  arena->used += size;
  return arena->newest->bytes + arena->used - size;
}

void roll_back(struct arena *arena, struct arena mark) {
  for (struct arena_block *block = arena->newest, *older; block != mark.newest; block = older) {
    older = block->older;
    free(block);
  }
  *arena = mark;
}

/* A leaf, or a branch on the next digit of the actor, starting from the lowest. */
struct trie {
  bool is_leaf;
  union {
    struct {
      uint64_t actor, time;
    };
    const struct trie *below[BRANCHES];
  };
};

struct clock {
  struct clock *parts[2];
  const struct trie *_Atomic trie; /* null until it is asked for */
};

static unsigned digit(uint64_t actor, unsigned depth) { return (actor >> depth * DIGIT_BITS) % BRANCHES; }

static const struct trie *branch_of(const struct trie *trie, unsigned index, unsigned depth) {
  return !trie->is_leaf ? trie->below[index] : digit(trie->actor, depth) == index ? trie : NULL;
}

static const struct trie *merge(struct arena *arena, const struct trie *a, const struct trie *b,
                                unsigned depth) {
  if (!a || !b || a == b) return a ? a : b;
  if (a->is_leaf && b->is_leaf && a->actor == b->actor) return a->time >= b->time ? a : b;
  struct trie merged = {.is_leaf = false};
  bool is_a = !a->is_leaf, is_b = !b->is_leaf;
  for (unsigned i = 0; i < BRANCHES; i++) {
    merged.below[i] = merge(arena, branch_of(a, i, depth), branch_of(b, i, depth), depth + 1);
    is_a = is_a && merged.below[i] == a->below[i];
    is_b = is_b && merged.below[i] == b->below[i];
  }
  if (is_a || is_b) return is_a ? a : b;
  struct trie *kept = take(arena, sizeof *kept);
  *kept = merged;
  return kept;
}

struct clock *fact(struct arena *arena, uint64_t actor, uint64_t time) {
  struct trie *leaf = take(arena, sizeof *leaf);
  *leaf = (struct trie){.is_leaf = true, .actor = actor, .time = time};
  struct clock *clock = take(arena, sizeof *clock);
  *clock = (struct clock){.trie = leaf};
  return clock;
}

static bool is_part(const struct clock *part, const struct clock *whole) {
  return !part || (whole && (part == whole || part == whole->parts[0] || part == whole->parts[1]));
}

struct clock *join(struct arena *arena, struct clock *first, struct clock *second) {
  if (is_part(second, first)) return first;
  if (is_part(first, second)) return second;
  struct clock *both = take(arena, sizeof *both);
  *both = (struct clock){.parts = {first, second}};
  return both;
}

/* Without recursion: a counter that every work-item adds to is a chain as long as the launch. */
static void build_trie(struct arena *arena, struct clock *root) {
  struct clock **stack = NULL, *top = root;
  size_t depth = 0, capacity = 0;
  while (!root->trie) {
    struct clock *missing = top->parts[top->parts[0]->trie ? 1 : 0];
    if (missing->trie) {
      top->trie = merge(arena, top->parts[0]->trie, top->parts[1]->trie, 0);
      if (depth) top = stack[--depth];
      continue;
    }
    if (depth == capacity) stack = reallocate(stack, capacity = 2 * capacity + 16, sizeof *stack);
    stack[depth++] = top;
    top = missing;
  }
  free(stack);
}

uint64_t known_time(struct arena *arena, struct clock *clock, uint64_t actor) {
  if (!clock) return 0;
  if (!clock->trie) build_trie(arena, clock);
  const struct trie *trie = clock->trie;
  for (unsigned depth = 0; trie && !trie->is_leaf; depth++) trie = trie->below[digit(actor, depth)];
  return trie && trie->actor == actor ? trie->time : 0;
}
