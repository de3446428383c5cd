/* Work-items that poll, and the finding that nothing is left to end their wait. */
#include <time.h>

#include "scheduler/scheduler.h"

enum {
  SPINS_PER_TURN = 256, /* if each round of a compare-and-swap loop gave way, most of its swaps would fail */
  HOPELESS_SECONDS = 3, /* for which another thread of the host, or another launch, may still help */
  SUSPICIOUS_SECONDS = 10,
};

/* Of all launches, since each may wait for another. */
static _Atomic uint32_t stuck_workers;
static _Atomic uint64_t changes;
_Atomic unsigned waiting_threads;

void spin(struct item *item, uint32_t site) {
  struct work_item *self = (struct work_item *)item;
  if (++self->spins % SPINS_PER_TURN) return;
  self->polls_at = site;
  if (site == NO_SITE) stop_polling(item);
  give_way(self);
  self->polls_at = NO_SITE;
}

static void set_stuck(struct schedule *schedule, struct worker *worker, bool is_stuck) {
  if (worker->is_stuck == is_stuck) return;
  schedule->busy_workers += is_stuck ? -1 : 1, stuck_workers += is_stuck ? 1 : -1, changes++;
  worker->is_stuck = is_stuck;
}

void stop_polling(struct item *item) {
  item->group->worker->has_moved = true;
  set_stuck((struct schedule *)item->launch, item->group->worker, false);
}

/* Without --check a right program must never be ended, so every thread that does not poll must be asleep.
   With it, a host that waits is enough, lest a thread that only logs hide the bug. */
static bool may_host_help(const struct command *command) {
  if ((process.is_python || (command->is_strict && waiting_threads)) && running_launches == 1) return false;
  return count_threads_awake() > stuck_workers;
}

static void report_polls(const struct group *resident, struct finding finding) {
  for (const struct group *group = resident; group; group = group->next)
    for (const struct work_item *each = group->items; each < group->end; each++)
      if (each->polls_at != NO_SITE) report(&each->item, each->polls_at, finding);
}

bool is_hopeless(struct schedule *schedule, struct worker *worker, const struct group *resident) {
  bool all_wait = !worker->has_moved, any_polls = false;
  for (const struct group *group = resident; all_wait && group; group = group->next)
    for (const struct work_item *each = group->items; each < group->end; each++)
      any_polls |= each->polls_at != NO_SITE;
  set_stuck(schedule, worker, all_wait && any_polls);
  worker->has_moved = false;
  if (!worker->is_stuck) return false;
  long now = time(NULL);
  if (schedule->busy_workers || worker->changes != changes)
    worker->changes = changes, worker->since = worker->host_since = worker->looked = now;
  if (now == worker->looked) return false;
  worker->looked = now;
  if (may_host_help(schedule->launch.command)) worker->host_since = now;
  if (now - worker->host_since > HOPELESS_SECONDS) {
    report_polls(resident, FINDING(ENDLESS_POLL));
    end_failed_process(&schedule->launch);
    stuck_workers--;
    return true;
  }
  if (now - worker->since > SUSPICIOUS_SECONDS && !worker->has_warned) {
    worker->has_warned = true;
    report_polls(resident, RECORD(LONG_POLL, .is_warning = true));
  }
  return false;
}
