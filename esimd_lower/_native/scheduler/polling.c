/* Work-items that poll, and the finding that nothing is left to end their wait. */
#include <time.h>

#include "scheduler.h"

enum {
  SPINS_PER_TURN = 256, /* if each round of a compare-and-swap loop gave way, most of its swaps would fail */
  HOPELESS_SECONDS = 3, /* for which another thread of the host, or another launch, may still help */
};

void spin(struct item *item, uint32_t site) {
  struct work_item *self = (struct work_item *)item;
  if (++self->spins % SPINS_PER_TURN) return;
  self->polls_at = site;
  if (site == NO_SITE) stop_polling(item);
  give_way(self);
  self->polls_at = NO_SITE;
}

static void set_stuck(struct schedule *schedule, struct worker *worker, bool is_stuck) {
  if (worker->is_stuck != is_stuck) schedule->busy_workers += is_stuck ? -1 : 1, schedule->changes++;
  worker->is_stuck = is_stuck;
}

void stop_polling(struct item *item) {
  item->group->worker->has_moved = true;
  set_stuck((struct schedule *)item->launch, item->group->worker, false);
}

bool is_hopeless(struct schedule *schedule, struct worker *worker, const struct group *resident) {
  bool all_wait = !worker->has_moved, any_polls = false;
  for (const struct group *group = resident; all_wait && group; group = group->next)
    for (const struct work_item *each = group->items; each < group->end; each++)
      any_polls |= each->polls_at != NO_SITE;
  set_stuck(schedule, worker, all_wait && any_polls);
  worker->has_moved = false;
  if (!worker->is_stuck) return false;
  if (schedule->busy_workers || worker->changes != schedule->changes || !(waiting_hosts || is_in_python) ||
      running_launches > 1)
    worker->changes = schedule->changes, worker->since = time(NULL);
  if (time(NULL) - worker->since <= HOPELESS_SECONDS) return false;
  for (const struct group *group = resident; group; group = group->next)
    for (const struct work_item *each = group->items; each < group->end; each++)
      if (each->polls_at != NO_SITE)
        report(&each->item, each->polls_at, "deadlock",
               format("polls memory that nothing will change: all other work-items have ended or wait too, "
                      "as does the host"),
               NULL);
  end_failed_process(&schedule->launch);
  return true;
}
