/* The lifetime of the race detector's state: that of a launch, and that of each work-group under way. */
#include <stdlib.h>
#include <string.h>

#include "races.h"

struct races *create_races(void) {
  struct races *races = allocate(1, sizeof *races);
  races->granules = create_shadow();
  races->bytes = create_shadow();
  races->flags = create_shadow();
  return races;
}

void destroy_races(struct races *races) {
  destroy_shadow(races->granules);
  destroy_shadow(races->bytes);
  destroy_shadow(races->flags);
  free_histories(&races->histories);
  free(races);
}

static struct group_races *create_group_races(const struct launch *launch) {
  struct group_races *group = allocate(1, sizeof *group);
  group->actor = UINT64_MAX;
  group->global.histories = &launch->checks->races->histories;
  const struct command *command = launch->command;
  if (command->code->traits & TRAIT_USES_SLM) {
    group->slm_size = command->code->traits & TRAIT_SIZES_SLM ? command->slm_limit : command->slm_size;
    group->slm.histories = allocate(1, sizeof(struct histories));
    group->slm_cells = allocate(group->slm_size, sizeof *group->slm_cells);
  }
  return group;
}

void destroy_group_races(struct group_races *group) {
  for (uint32_t id = 0; id < BARRIER_COUNT; id++) free(group->barriers[id].phases);
  roll_back(&group->arena, (struct arena){0});
  if (group->slm.histories) free_histories(group->slm.histories);
  free(group->slm.histories);
  free(group->slm_cells);
  free(group->slm_flags);
  free(group->acquired);
  free(group->members);
  free(group);
}

static void forget_last_group(struct group_races *group, const struct item *item) {
  if (group->members) {
    memset(group->members, 0, group_size(item) * sizeof *group->members);
    for (uint32_t id = 0; id < BARRIER_COUNT; id++) group->barriers[id].count = 0;
  }
  if (!group->shares_knowledge) roll_back(&group->arena, group->arena_at_start);
  group->arena_at_start = group->arena;
  group->shares_knowledge = false;
  free(group->slm_flags);
  group->slm_flags = NULL;
  if (group->slm.next) {
    memset(group->slm_cells, 0,
           __atomic_load_n(&item->launch->slm_size, __ATOMIC_RELAXED) * sizeof *group->slm_cells);
    group->slm = (struct recorder){.histories = group->slm.histories};
    group->slm.histories->chunk_count = 0;
  }
}

struct group_races *group_of(const struct item *item) {
  struct group_checks *own = checks_of(item);
  if (!own->races) own->races = create_group_races(item->launch);
  uint64_t actor = linear(item->group_id, item->launch->group_count) << LOCAL_BITS;
  if (own->races->actor != actor) {
    forget_last_group(own->races, item);
    own->races->actor = actor;
  }
  return own->races;
}
