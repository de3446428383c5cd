/* Runs the groups of a kernel that returns at each barrier: see suspend_at_barriers.py. */
#include "scheduler/scheduler.h"

static const uint32_t HAS_RETURNED = UINT32_MAX;

/* They have not all stopped at the same place. Returns whether they can go on nevertheless. */
static __attribute__((noinline)) bool can_part(struct group *group, uint32_t phase) {
  struct progress *progress = &group->progress;
  uint32_t size = group->end - group->items, first_site = HAS_RETURNED;
  bool differ = false;
  progress->ended = 0;
  for (struct work_item *each = group->items; each < group->end; each++) {
    uint32_t site = each->wait_site = each->item.stopped_at;
    if (first_site == HAS_RETURNED) first_site = site;
    differ |= site != first_site && site != HAS_RETURNED;
    progress->ended += site == HAS_RETURNED;
    each->waits_at = site == HAS_RETURNED ? HAS_ENDED : 0;
    each->phases[0] = phase;
    if (!progress->parted_phase) each->parted_site = site;
  }
  if (differ && !progress->parted_phase) progress->parted_phase = phase;
  if (!progress->ended) return compare_barriers(group), true;
  progress->barriers[0] =
      (struct barrier){.completed = phase - 1, .consumers = size - progress->ended, .consumers_needed = size};
  return report_deadlock(group), false;
}

void run_phases(struct group *group) {
  struct work_item *const items = group->items, *const end = group->end;
  __auto_type start = items->item.launch->command->code->run;
  uint32_t differences = 0;
  group->progress.parted_phase = 0;
  for (struct work_item *each = items; each < end; each++) {
    each->item.stopped_at = HAS_RETURNED;
    start(1, &each->item);
    differences |= each->item.stopped_at ^ items->item.stopped_at;
  }
  for (uint32_t phase = 1; differences ? can_part(group, phase) : items->item.stopped_at != HAS_RETURNED;
       phase++) {
    ANNOUNCE(items->item.launch, pass_together, group, phase);
    differences = 0;
    for (struct work_item *each = items; each < end; each++) {
      each->item.stopped_at = HAS_RETURNED;
      (*(void (**)(char *))each->item.frame)(each->item.frame);
      differences |= each->item.stopped_at ^ items->item.stopped_at;
    }
  }
}
