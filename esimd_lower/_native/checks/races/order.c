/* What orders work-items: barriers, and a fence followed by an atomic that another work-item reads. */
#include <stdatomic.h>

#include "checks/races/races.h"

enum { FLAG_BYTES = 2 }; /* the narrowest atomic */

static struct member *member_of(struct group_races *group, const struct item *item) {
  if (!group->members) group->members = allocate(group_size(item), sizeof *group->members);
  return &group->members[local_number(item)];
}

/* The member's later accesses are not part of it. */
static struct snapshot take_snapshot(struct member *member) {
  return (struct snapshot){++member->time, member->passed, member->met, member->known, NULL};
}

static struct clock *content_of(struct snapshot *snapshot, struct group_races *group, const struct item *item,
                                uint64_t only) {
  if (snapshot->whole) return snapshot->whole;
  struct arena *arena = &group->arena;
  struct clock *own = fact(arena, actor_of(group, item) | only, snapshot->time);
  if (snapshot->passed) own = join(arena, own, fact(arena, group->actor, snapshot->passed));
  if (snapshot->met)
    own = join(arena, own,
               fact(arena, sub_group_of(actor_of(group, item), item->launch->checks->lanes), snapshot->met));
  return snapshot->whole = join(arena, snapshot->known, own);
}

static struct phase *phase_of(struct group_races *group, uint32_t id, uint32_t number) {
  __auto_type barrier = &group->barriers[id];
  if (number >= barrier->capacity)
    barrier->phases = reallocate(barrier->phases, barrier->capacity = 2 * number, sizeof *barrier->phases);
  while (barrier->count <= number) barrier->phases[barrier->count++] = (struct phase){0};
  return &barrier->phases[number];
}

void races_arrive(struct item *item, uint32_t id, uint32_t number, bool is_whole_group) {
  struct group_races *group = group_of(item);
  struct member *member = member_of(group, item);
  struct phase *phase = phase_of(group, id, number);
  if (is_whole_group) { /* one number then stands for the accesses of all */
    phase->whole_group = member->time = member->time - member->time % PHASE + PHASE;
    phase->known = join(&group->arena, phase->known, member->signalled = member->known);
  } else {
    struct snapshot snapshot = take_snapshot(member);
    phase->known = join(&group->arena, phase->known, content_of(&snapshot, group, item, 0));
  }
  member->unfenced_from = member->fence_time;
  member->unfenced_until = member->lacks_fence ? member->time : 0;
  if (!member->lacks_fence) member->fence_time = member->time;
  member->lacks_fence = false;
}

void note_unfenced_signal(struct item *item) { member_of(group_of(item), item)->lacks_fence = true; }

/* After a fence and a barrier, one work-item may raise the flag for all. */
static void extend_fences(const struct group_races *group, struct member *member) {
  if (group->has_wide_fence && !member->fenced[REACH_ALL].time) member->fenced[REACH_ALL].time = 1;
  for (enum reach reach = REACH_SLM; reach <= REACH_ALL; reach++)
    if (member->fenced[reach].time)
      member->fenced[reach] =
          (struct snapshot){member->fenced[reach].time, member->passed, member->met, member->known, NULL};
}

void races_pass(struct item *item, uint32_t id, uint32_t number) {
  struct group_races *group = group_of(item);
  struct member *member = member_of(group, item);
  const struct phase *phase = phase_of(group, id, number);
  bool has_told_all = phase->whole_group && member->known == member->signalled;
  member->known = has_told_all ? phase->known : join(&group->arena, member->known, phase->known);
  if (phase->whole_group) member->passed = phase->whole_group;
  extend_fences(group, member);
}

/* Those that have met count the absent among them. That may hide a race in the sub-group, but invents none.
 */
void races_meet(struct work_item *first, uint32_t count, uint32_t absent) {
  if (first->item.launch->checks->lanes == 1) return;
  struct group_races *group = group_of(&first->item);
  struct member *members = member_of(group, &first->item);
  struct clock *known = NULL;
  uint64_t time = 0;
  bool orders_pairs = first->item.launch->checks->traits & TRAIT_ORDERS_PAIRS;
  for (uint32_t i = 0; i < count; i++) {
    if (absent >> i & 1) continue;
    if (members[i].time >= time) time = members[i].time + 1;
    if (orders_pairs) known = join(&group->arena, known, members[i].known);
  }
  for (uint32_t i = 0; i < count; i++) {
    if (absent >> i & 1) continue;
    members[i].time = members[i].met = time;
    if (orders_pairs) members[i].known = known, extend_fences(group, &members[i]);
  }
}

void races_meet_in_group(struct group *group) {
  struct item *first = &group->items->item;
  if (!(first->launch->checks->traits & TRAIT_ORDERS_PAIRS))
    return races_pass_together(group, member_of(group_of(first), first)->time / PHASE + 1);
  group_of(first)->barriers[BARRIER_COUNT].count = 0;
  for (struct work_item *each = group->items; each < group->end; each++)
    races_arrive(&each->item, BARRIER_COUNT, 0, true);
  for (struct work_item *each = group->items; each < group->end; each++)
    races_pass(&each->item, BARRIER_COUNT, 0);
}

void races_pass_together(struct group *group, uint32_t phase) {
  struct item *first = &group->items->item;
  if (first->launch->checks->traits & TRAIT_ORDERS_PAIRS) {
    for (struct work_item *each = group->items; each < group->end; each++)
      races_arrive(&each->item, 0, phase, true);
    for (struct work_item *each = group->items; each < group->end; each++) races_pass(&each->item, 0, phase);
  } else { /* nobody knows anything but the time */
    struct member *members = member_of(group_of(first), first);
    for (size_t i = group->end - group->items; i--;) members[i].time = members[i].passed = phase * PHASE;
  }
}

/* `reaches` has a bit for each. */
void note_fence(struct item *item, uint32_t site, uint32_t reaches) {
  struct group_races *group = group_of(item);
  struct member *member = member_of(group, item);
  struct snapshot snapshot = take_snapshot(member);
  for (enum reach reach = REACH_SLM; reach <= REACH_ALL; reach++)
    if (reaches >> reach & 1) member->fenced[reach] = snapshot;
  member->fence_site = site, member->fence_time = member->time;
  group->has_wide_fence |= reaches >> REACH_ALL;
}

static sync_point *flag_of(struct group_races *group, const struct access *access) {
  const struct launch *launch = access->item->launch;
  const struct extent *extent = access->extent;
  if (is_slm(extent)) {
    if (!group->slm_flags) group->slm_flags = allocate(group->slm_size / FLAG_BYTES + 1, sizeof(sync_point));
    return &group->slm_flags[access->address / FLAG_BYTES];
  }
  uint64_t address = (extent->base + access->address) / FLAG_BYTES * FLAG_BYTES;
  return cells_at(launch->checks->races->flags, address, extent);
}

static void add_to(sync_point *place, struct group_races *group, struct clock *released) {
  struct clock *old = *place;
  while (!atomic_compare_exchange_weak(place, &old, join(&group->arena, old, released))) continue;
}

void races_release(struct item *item, sync_point *place) {
  struct group_races *group = group_of(item);
  struct snapshot snapshot = take_snapshot(member_of(group, item));
  add_to(place, group, content_of(&snapshot, group, item, 0));
  group->shares_clocks = true;
}

void races_acquire(struct item *item, sync_point *place) {
  struct group_races *group = group_of(item);
  struct member *member = member_of(group, item);
  member->known = join(&group->arena, member->known, *place);
}

static void hand_over(sync_point *place, struct group_races *group, const struct item *item,
                      enum reach reach) {
  struct snapshot *fenced = &member_of(group, item)->fenced[reach];
  if (fenced->time)
    add_to(place, group, content_of(fenced, group, item, reach == REACH_SLM ? ONLY_SLM : ONLY_GLOBAL));
}

static void release(struct group_races *group, const struct access *access) {
  if (!group->members) return;
  const struct item *item = access->item;
  const struct member *member = member_of(group, item);
  bool is_near = is_slm(access->extent), reaches_all = member->fenced[REACH_ALL].time;
  sync_point *near = is_near ? flag_of(group, access) : &group->near_flag;
  if (group->slm_size) hand_over(reaches_all ? flag_of(group, access) : near, group, item, REACH_SLM);
  if (is_near || member->fenced[REACH_GROUP].time > member->fenced[REACH_ALL].time)
    hand_over(near, group, item, REACH_GROUP);
  if (is_near) return;
  if (reaches_all) hand_over(flag_of(group, access), group, item, REACH_ALL), group->shares_clocks = true;
  else if (member->fenced[REACH_SLM].time || member->fenced[REACH_GROUP].time)
    item->launch->checks->narrow_fence = member->fence_site;
}

/* Called before the atomic itself. So a release is in place before anyone can see the new value. */
void pass_through_flag(struct group_races *group, const struct access *access) {
  if (access->kind == ACCESS_ATOMIC_WRITE) release(group, access);
  if (!access->acquires) return;
  if (group->acquired_count + 2 > group->acquired_capacity) {
    group->acquired_capacity = 2 * group->acquired_capacity + 32;
    group->acquired = reallocate(group->acquired, group->acquired_capacity, sizeof *group->acquired);
  }
  group->acquired[group->acquired_count++] = flag_of(group, access);
  if (!is_slm(access->extent)) group->acquired[group->acquired_count++] = &group->near_flag;
  group->shares_clocks |= !is_slm(access->extent); /* questions to it build tries in our arena */
}

/* Called after an atomic whose result is used. */
void note_acquire(struct item *item) {
  struct group_races *group = group_of(item);
  struct member *member = member_of(group, item);
  for (uint32_t i = 0; i < group->acquired_count; i++)
    member->known = join(&group->arena, member->known, *group->acquired[i]);
  group->acquired_count = 0;
}
