/* What the race detector's files share: order.c knows what happened before what, cells.c keeps a history for
   each byte, and races.c compares an access with it. */
#pragma once

#include "checks/checks.h"
#include "checks/races/clocks.h"

/* An actor is a group's linear id, shifted, plus 1 + a work-item's local id, or plus 0 for the whole group.
 */
enum { LOCAL_BITS = 16 };

/* Added to an actor, in a clock that tells only of its accesses to one kind of memory. */
enum { ONLY_SLM = 1 << 14, ONLY_GLOBAL = 1 << 15 };

/* The actor that stands for the sub-group of this one. */
static inline uint64_t sub_group_of(uint64_t actor, uint32_t lanes) {
  return ((actor - 1) & -(uint64_t)lanes) | ONLY_SLM | ONLY_GLOBAL;
}

/* A work-item's time counts its whole-group barriers in the high half, and its other signals in the low. */
static const uint64_t PHASE = UINT64_C(1) << 32;

/* An access, and through it the accesses to the same byte that still matter. Never changed, so that all the
   bytes of a block share one. */
struct history {
  uint64_t actor, time;
  uint32_t site;
  uint32_t bytes : 29;
  uint32_t kind : 2;
  uint32_t spans_groups : 1;      /* whether the list of its kind holds accesses of two groups */
  uint32_t earlier[ACCESS_KINDS]; /* the newest before it, of each kind */
};

enum { CHUNK_BITS = 16, REUSED_HISTORIES = 64 };

/* Histories by number; 0 is none. A number may also carry the bit SETTLED. */
struct histories {
  _Atomic uint32_t chunk_count;
  struct history *chunks[1 << (31 - CHUNK_BITS)];
};

/* One thread's way to add histories. */
struct recorder {
  struct histories *histories;
  uint32_t next;
  uint32_t recent[REUSED_HISTORIES]; /* by site */
};

/* Four bytes for each byte of the address space, mapped when they are first asked for. */
struct cells;

/* A history is settled if two groups have read its bytes and none has written them. Another read then races
   with nothing, and any write races with one of the two. Most reads are such, and kernels skip them. */
static const uint32_t SETTLED = 1u << 31, SPLIT = SETTLED - 1;

struct races {
  struct histories histories;
  struct cells *granules; /* the number of each granule's history, or SPLIT */
  struct cells *bytes;    /* that of each byte in a split granule */
  struct cells *flags;    /* for each two bytes, a pointer to the clock that atomics left there */
};

/* What a fence lets a work-item hand over. */
struct snapshot {
  uint64_t time, passed, met;
  struct clock *known;
  struct clock *whole; /* of the four above; made when it is first needed */
};

struct member {
  uint64_t time;
  uint64_t passed; /* the whole group's accesses before this time have happened */
  uint64_t met;    /* and so have those of its sub-group before this one */
  struct clock *known;
  struct clock *signalled;               /* `known` at its last whole-group barrier */
  struct snapshot fenced[REACH_ALL + 1]; /* by reach; the time is zero before the first fence */
  uint32_t fence_site;
  uint64_t fence_time;
  uint64_t unfenced_from, unfenced_until; /* the writes that its last signal had no fence for */
  bool lacks_fence;                       /* for the signal that it is about to give */
};

struct phase {
  struct clock *known;
  uint64_t whole_group; /* for a barrier of all members: the time that it puts behind them */
};

/* The state of the work-group that a thread is running. */
struct group_races {
  uint64_t actor;
  struct member *members; /* null in a launch that has not synchronised yet */
  struct {
    struct phase *phases;
    uint32_t count, capacity;
  } barriers[BARRIER_COUNT + 1]; /* the last for group operations */

  struct arena arena, arena_at_start;
  bool shares_clocks;    /* with other groups, so that it must outlive this one */
  sync_point **acquired; /* what the atomic under way reads */
  uint32_t acquired_count, acquired_capacity;

  struct recorder global, slm;
  uint32_t slm_size, *slm_granules, *slm_bytes; /* as in `struct races` */
  sync_point *slm_flags;
  sync_point near_flag; /* for all flags in global memory, as far as only this group may learn from them */
  bool has_wide_fence;  /* in any member */
};

static inline uint64_t actor_of(const struct group_races *group, const struct item *item) {
  return group->actor + 1 + local_number(item);
}

static inline const struct history *history_of(const struct histories *histories, uint32_t number) {
  return &histories->chunks[(number & ~SETTLED) >> CHUNK_BITS][number % (1 << CHUNK_BITS)];
}

/* groups.c */
struct races *create_races(void);
void destroy_races(struct races *races), destroy_group_races(struct group_races *group);
struct group_races *enter_group(const struct item *item, uint64_t actor);

INLINE struct group_races *group_of(const struct item *item) {
  const struct group_checks *own = item->group->observed;
  uint64_t actor = group_number(item) << LOCAL_BITS;
  return own && own->races && own->races->actor == actor ? own->races : enter_group(item, actor);
}

/* order.c, of which the first seven are the observer's */
void races_arrive(struct item *item, uint32_t barrier, uint32_t phase, bool is_whole_group);
void races_pass(struct item *item, uint32_t barrier, uint32_t phase);
void races_pass_together(struct group *group, uint32_t phase);
void races_meet(struct work_item *first, uint32_t count, uint32_t absent),
    races_meet_in_group(struct group *group);
void races_release(struct item *item, sync_point *point);
void races_acquire(struct item *item, sync_point *point);
void pass_through_flag(struct group_races *group, const struct access *access);

/* cells.c */
enum { PIECE_BYTES = 512 }; /* the cells of an aligned piece are contiguous, and have one lock */

struct cells *create_cells(void);
void destroy_cells(struct cells *cells);
void *cells_at(struct cells *cells, uint64_t address, const struct extent *extent);
bool is_contiguous(uint64_t first, uint64_t last); /* the cells of these addresses */
uint32_t start_chunk(struct histories *histories);
void free_histories(struct histories *histories);
