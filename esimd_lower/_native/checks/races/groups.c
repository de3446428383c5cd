/* The lifetime of the race detector's state: that of a launch, and that of each work-group under way. */
#include "checks/races/races.h"

struct races *create_races(void) {
  struct races *races = allocate(1, sizeof *races);
  races->granules = create_cells();
  races->bytes = create_cells();
  races->flags = create_cells();
  return races;
}

void destroy_races(struct races *races) {
  destroy_cells(races->granules);
  destroy_cells(races->bytes);
  destroy_cells(races->flags);
  free_histories(&races->histories);
  free(races);
}

static struct group_races *create_group_races(const struct launch *launch) {
  struct group_races *group = allocate(1, sizeof *group);
  group->global.histories = &launch->checks->races->histories;
  const struct command *command = launch->command;
  if (command->code->traits & TRAIT_USES_SLM) {
    group->slm_size = most_slm(command);
    group->slm.histories = allocate(1, sizeof(struct histories));
    group->slm_granules = allocate((group->slm_size >> launch->checks->granule_bits) + 1, sizeof(uint32_t));
    group->slm_bytes = allocate(group->slm_size + (1 << GRANULE_BITS), sizeof(uint32_t));
  }
  return group;
}

void destroy_group_races(struct group_races *group) {
  for (uint32_t id = 0; id <= BARRIER_COUNT; id++) free(group->barriers[id].phases);
  roll_back(&group->arena, (struct arena){0});
  if (group->slm.histories) free_histories(group->slm.histories);
  free(group->slm.histories);
  free(group->slm_granules);
  free(group->slm_bytes);
  free(group->slm_flags);
  free(group->acquired);
  free(group->members);
  free(group);
}

static void forget_clocks(struct group_races *group) {
  if (!group->shares_clocks) roll_back(&group->arena, group->arena_at_start);
  group->arena_at_start = group->arena;
  group->shares_clocks = false;
  free(group->slm_flags);
  group->slm_flags = NULL;
  group->near_flag = NULL;
  group->has_wide_fence = false;
}

static void forget_last_group(struct group_races *group, const struct item *item) {
  if (group->members) {
    memset(group->members, 0, group_size(item) * sizeof *group->members);
    for (uint32_t id = 0; id < BARRIER_COUNT; id++) group->barriers[id].count = 0;
  }
  if (group->members || item->launch->checks->traits & TRAIT_ORDERS_PAIRS) forget_clocks(group);
  if (group->slm.next) {
    uint64_t size = __atomic_load_n(&item->launch->slm_size, __ATOMIC_RELAXED);
    memset(group->slm_granules, 0, ((size >> item->launch->checks->granule_bits) + 1) * sizeof(uint32_t));
    group->slm = (struct recorder){.histories = group->slm.histories};
    group->slm.histories->chunk_count = 0;
  }
}

struct group_races *enter_group(const struct item *item, uint64_t actor) {
  struct group_checks *own = checks_of(item);
  if (!own->races) own->races = create_group_races(item->launch);
  forget_last_group(own->races, item);
  own->races->actor = actor;
  return own->races;
}
