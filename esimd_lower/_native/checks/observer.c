/* Tells the checks of what the scheduler announces. */
#include <search.h>

#include "checks/host/host.h"
#include "checks/races/races.h"

static void begin_launch(struct launch *launch) {
  const struct command *command = launch->command;
  launch->checks = duplicate(&(struct checks){.traits = command->code->traits,
                                              .lanes = command->code->lanes,
                                              .granule_bits = command->code->traits & TRAIT_IS_ORDINARY
                                                                  ? ORDINARY_GRANULE_BITS
                                                                  : GRANULE_BITS,
                                              .narrow_fence = NO_SITE},
                             sizeof(struct checks));
  find_extents(launch);
  if (command->checks & CHECK_RACES) launch->checks->races = create_races();
  if (command->checks & CHECK_UNINIT) begin_shadows(launch);
  note_given_memory(launch);
  report_on_launch(command, FINDING(CHECKED));
  if (command->code->traits & TRAIT_IS_BINARY) report_on_launch(command, FINDING(CHECKED_AS_BINARY));
}

static void end_launch(struct launch *launch) {
  struct checks *checks = launch->checks;
  if (checks && checks->races && !(checks->traits & TRAIT_MAY_SIGNAL))
    set_footprint(launch->command->task, checks->spans, checks->span_count);
  if (checks && checks->races) destroy_races(checks->races);
  free(launch->extents), free(checks);
}

/* For a comparison, SLM starts with other bytes in each run. */
static void begin_group(const struct item *item) {
  const struct command *command = item->launch->command;
  if (command->checks & CHECK_UNINIT)
    mark_shadow(NULL, (uintptr_t)item->slm, most_slm(command), NEVER_WRITTEN);
  if (command->journal)
    memset(item->slm, command->is_rerun ? command->form.seed * 0x9d : 0, most_slm(command));
}

static void end_group(const struct launch *launch, void *observed) {
  struct group_checks *group = observed;
  tdestroy(group->found_extents, free);
  if (group->races) destroy_group_races(group->races);
  if (group->footprint) collect_footprint(launch, group->footprint);
  free(group->overflows), free(group);
}

static void grow_slm(struct launch *launch, uint64_t size) {
  launch->extents[SLM_EXTENT].size = launch->extents[SLM_EXTENT].limit = size;
}

void observe(struct command *command, enum check checks) {
  struct observer *own = &command->observer;
  *own = (struct observer){
      .begin_launch = begin_launch, .end_launch = end_launch, .end_group = end_group, .grow_slm = grow_slm};
  command->checks = checks, command->is_strict = true;
  if (checks & CHECK_UNINIT || command->journal) own->begin_group = begin_group;
  if (!(checks & CHECK_RACES)) return;
  own->arrive = races_arrive, own->pass = races_pass, own->pass_together = races_pass_together;
  own->release = races_release, own->acquire = races_acquire;
  own->meet = races_meet, own->meet_in_group = races_meet_in_group;
}
