/* Barriers count their signals, so the work-items need not all arrive at the same call. */
#include "scheduler/scheduler.h"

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
  ANNOUNCE(item->launch, arrive, item, id, phase ?: self->phases[id],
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
  if (id >= BARRIER_COUNT || role > CONSUMER || !producers || !consumers)
    return report(item, site, FINDING(BARRIER_OPERANDS, id, role, producers, consumers));
  const struct barrier *barrier = &item->group->progress.barriers[id];
  if (item->launch->command->is_strict && barrier->producers + barrier->consumers &&
      (producers != barrier->producers_needed || consumers != barrier->consumers_needed))
    report(item, site,
           FINDING(BARRIER_COUNTS, id, producers, consumers, .other_producers = barrier->producers_needed,
                   .other_consumers = barrier->consumers_needed));
  count_signal(item, id, role, producers, consumers);
}

void signal_group(struct item *item, uint32_t site) {
  struct progress *group = &item->group->progress;
  uint32_t phase = group->barriers[0].completed + 1, size = group_size(item);
  if (group->barriers[0].producers == 0) group->first_site = site;
  if (!group->parted_phase && site != group->first_site) group->parted_phase = phase;
  if (!group->parted_phase || group->parted_phase == phase) ((struct work_item *)item)->parted_site = site;
  ((struct work_item *)item)->wait_site = site, group->have_parted |= site != group->first_site;
  if (group->have_parted && group->barriers[0].producers == size - 1)
    compare_barriers(item->group), group->have_parted = false;
  count_signal(item, 0, BOTH, size, size);
}

/* A GPU counts threads, so it forgives this unless the lanes of one have parted. */
void compare_barriers(const struct group *group) {
  const struct command *command = group->items->item.launch->command;
  if (!command->is_strict || !(command->code->traits & TRAIT_IS_ORDINARY)) return;
  for (const struct work_item *each = group->items + 1; each < group->end; each++) {
    if (each->wait_site == each[-1].wait_site) continue;
    struct finding finding =
        RECORD(OTHER_BARRIER, .is_warning = (each - group->items) % command->code->lanes == 0);
    report(&each[-1].item, each[-1].wait_site, finding), report(&each->item, each->wait_site, finding);
  }
}

/* A function that was called by `invoke_simd` signals for its whole sub-group. */
void signal_thread(struct item *item, uint32_t, uint32_t count) {
  while (count--) count_signal(item, 0, BOTH, group_size(item), group_size(item));
}

void wait_at_barrier(struct item *item, uint32_t site, uint32_t id) {
  struct work_item *self = (struct work_item *)item;
  uint32_t phase = id < BARRIER_COUNT ? self->phases[id] : 0;
  self->waits_at = id < BARRIER_COUNT ? id : AT_INVALID_BARRIER;
  self->wait_site = site;
  wait_until(self, &item->group->progress.barriers[id % BARRIER_COUNT].completed, phase ?: UINT32_MAX);
  ANNOUNCE(item->launch, pass, item, id, phase);
  self->phases[id] = 0;
}

void signal_all_groups(struct item *item, uint32_t) {
  struct schedule *schedule = (struct schedule *)item->launch;
  uint32_t phase = ++((struct work_item *)item)->launch_phase;
  ANNOUNCE(item->launch, release, item, &schedule->points[phase % 2]);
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
    if (has_ended) return report_and_end(item, site, FINDING(ROOT_GROUP_ENDED, .size = total));
    if (total > MOST_RESIDENT_ITEMS)
      return report_and_end(item, site, FINDING(ROOT_GROUP_TOO_LARGE, .size = total));
  }
  ANNOUNCE(item->launch, acquire, item, &schedule->points[self->launch_phase % 2]);
}

static struct finding explain_wait(const struct work_item *self, uint32_t ended) {
  uint32_t id = self->waits_at;
  if (id == AT_RENDEZVOUS) return FINDING(STUCK_AT_RENDEZVOUS, ended);
  if (id == AT_INVALID_BARRIER) return FINDING(STUCK_AT_INVALID_BARRIER, ended);
  if (!self->phases[id]) return FINDING(STUCK_WITHOUT_SIGNAL, ended, id);
  const struct barrier *barrier = &self->item.group->progress.barriers[id];
  if (id == 0)
    return FINDING(STUCK_AT_BARRIER, ended, .arrived = barrier->consumers, .size = barrier->consumers_needed);
  return FINDING(STUCK_AT_NAMED_BARRIER, ended, id, barrier->producers, barrier->producers_needed,
                 barrier->consumers, barrier->consumers_needed);
}

/* A barrier that some skip pairs up with their next one, so the group gets stuck only at the last. */
static void report_stuck(const struct work_item *self, const struct progress *group) {
  const struct item *item = &self->item;
  if (self->waits_at == 0 && group->parted_phase && group->parted_phase <= group->barriers[0].completed)
    report(item, self->parted_site,
           FINDING(PARTED, .arrived = group->barriers[0].consumers, .size = group_size(item)));
  else report(item, self->wait_site, explain_wait(self, group->ended));
}

void report_deadlock(const struct group *group) {
  for (const struct work_item *each = group->items; each < group->end; each++)
    if (each->waits_at != HAS_ENDED) report_stuck(each, &group->progress);
  const struct launch *launch = group->items->item.launch;
  if (!launch->command->is_strict) end_failed_process(launch);
}
