/* Barriers count their signals, so the work-items need not all arrive at the same call. */
#include <inttypes.h>

#include "scheduler.h"

enum role { BOTH, PRODUCER, CONSUMER };

static void count_signal(struct item *item, uint32_t id, uint32_t role, uint32_t producers,
                         uint32_t consumers) {
  struct work_item *self = (struct work_item *)item;
  struct barrier *barrier = &item->group->progress.barriers[id];
  barrier->producers_needed = producers;
  barrier->consumers_needed = consumers;
  /* A signal that comes when its side is already full counts for a later phase. */
  uint32_t phase = 0, next = barrier->completed + 1;
  if (role != CONSUMER) phase = next + (barrier->producers < producers ? 0 : barrier->producers / producers);
  if (role != PRODUCER)
    self->phases[id] = next + (barrier->consumers < consumers ? 0 : barrier->consumers / consumers);
  barrier->producers += role != CONSUMER;
  barrier->consumers += role != PRODUCER;
  if (finds_races(item))
    races_arrive(item, id, phase ?: self->phases[id],
                 id == 0 && role == BOTH && producers == group_size(item) &&
                     !(item->launch->command->code->traits & TRAIT_HAS_LANES));
  while (barrier->producers >= producers && barrier->consumers >= consumers) {
    barrier->producers -= producers;
    barrier->consumers -= consumers;
    barrier->completed++;
  }
}

void signal_named(struct item *item, uint32_t site, uint32_t id, uint32_t role, uint32_t producers,
                  uint32_t consumers) {
  if (id < BARRIER_COUNT && role <= CONSUMER && producers && consumers) {
    const struct barrier *barrier = &item->group->progress.barriers[id];
    if (item->launch->command->check && barrier->producers + barrier->consumers &&
        (producers != barrier->producers_needed || consumers != barrier->consumers_needed))
      report(item, site, "invalid-barrier",
             format("named barrier %u is signalled for %u producers and %u consumers, but another work-item "
                    "has said %u and %u",
                    id, producers, consumers, barrier->producers_needed, barrier->consumers_needed),
             NULL);
    count_signal(item, id, role, producers, consumers);
  } else
    report(
        item, site, "invalid-barrier",
        format("named barrier %u is signalled in role %u for %u producers and %u consumers; ids end at %d, "
               "roles at %d, and counts start at 1",
               id, role, producers, consumers, BARRIER_COUNT - 1, CONSUMER),
        NULL);
}

void signal_group(struct item *item, uint32_t site) {
  struct progress *group = &item->group->progress;
  uint32_t phase = group->barriers[0].completed + 1, size = group_size(item);
  if (group->barriers[0].producers == 0) group->meeting_site = site;
  if (!group->parted_phase && site != group->meeting_site) group->parted_phase = phase;
  if (!group->parted_phase || group->parted_phase == phase) ((struct work_item *)item)->parted_site = site;
  count_signal(item, 0, BOTH, size, size);
}

/* A function that was called by `invoke_simd` signals for its whole sub-group. */
void signal_thread(struct item *item, uint32_t site, uint32_t count) {
  (void)site;
  while (count--) count_signal(item, 0, BOTH, group_size(item), group_size(item));
}

void wait_at_barrier(struct item *item, uint32_t site, uint32_t id) {
  struct work_item *self = (struct work_item *)item;
  uint32_t phase = id < BARRIER_COUNT ? self->phases[id] : 0;
  self->waits_at = id < BARRIER_COUNT ? id : AT_INVALID_BARRIER;
  self->wait_site = site;
  wait_until(self, &item->group->progress.barriers[id % BARRIER_COUNT].completed, phase ?: UINT32_MAX);
  if (finds_races(item)) races_pass(item, id, phase);
  self->phases[id] = 0;
}

void signal_all_groups(struct item *item, uint32_t site) {
  (void)site;
  struct schedule *schedule = (struct schedule *)item->launch;
  uint32_t phase = ++((struct work_item *)item)->launch_phase;
  if (finds_races(item)) races_tell(item, &schedule->known[phase % 2], true);
  schedule->signals++;
}

/* A work-item that has ended, or that cannot start while we wait, will never signal. */
void wait_for_all_groups(struct item *item, uint32_t site) {
  struct work_item *self = (struct work_item *)item;
  struct schedule *schedule = (struct schedule *)item->launch;
  uint64_t total = volume(item->launch->global_size);
  for (;; stop_polling(item), give_way(self)) {
    bool has_ended = schedule->has_ended_group || item->group->progress.ended;
    if (schedule->signals >= self->launch_phase * total) break;
    if (!has_ended && total <= MOST_RESIDENT_ITEMS) continue;
    report(item, site, "deadlock",
           format("waits for all %" PRIu64 " work-items of the launch, %s", total,
                  has_ended ? "some of which have ended" : "which are more than a GPU runs at once"),
           NULL);
    end_failed_process(item->launch);
    return;
  }
  if (finds_races(item)) races_learn(item, &schedule->known[self->launch_phase % 2]);
}

static char *explain_wait(const struct work_item *self) {
  uint32_t id = self->waits_at;
  if (id == AT_MEETING)
    return format("waits for the rest of its group, sub-group or pair, some of which do not come");
  if (id == AT_INVALID_BARRIER)
    return format("waits at a named barrier whose id is above %d", BARRIER_COUNT - 1);
  if (!self->phases[id]) return format("waits at barrier %u without having signalled it as a consumer", id);
  const struct barrier *barrier = &self->item.group->progress.barriers[id];
  if (id == 0)
    return format("waits at a barrier that only %u of the group's %u work-items reach", barrier->consumers,
                  barrier->consumers_needed);
  return format("waits at named barrier %u, which only %u of %u producers and %u of %u consumers signal", id,
                barrier->producers, barrier->producers_needed, barrier->consumers, barrier->consumers_needed);
}

static void report_stuck(const struct work_item *self, const struct progress *group) {
  const struct item *item = &self->item;
  /* A barrier that some skip pairs up with their next one, so the group gets stuck only at the last. */
  if (self->waits_at == 0 && group->parted_phase && group->parted_phase <= group->barriers[0].completed) {
    report(item, self->parted_site, "barrier-divergence",
           format("passed this barrier while others of its group were at another, and then waits at one that "
                  "only %u of the group's %u work-items reach",
                  group->barriers[0].consumers, group_size(item)),
           NULL);
    return;
  }
  char *reason = explain_wait(self);
  report(item, self->wait_site,
         self->waits_at == 0 || self->waits_at == AT_MEETING ? "barrier-divergence" : "deadlock",
         format("%s; %u of the group's work-items have ended", reason, group->ended), NULL);
  free(reason);
}

void report_deadlock(const struct group *group) {
  for (const struct work_item *each = group->items; each < group->end; each++)
    if (each->waits_at != HAS_ENDED) report_stuck(each, &group->progress);
  const struct launch *launch = group->items->item.launch;
  if (!launch->command->check) end_failed_process(launch);
}
