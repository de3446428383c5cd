/* Consecutive work-items of a group wait for each other, and exchange values.

   If some of a sub-group do not come, those that wait at the earliest site go on alone, once none of that
   sub-group can run. Sites are numbered in the order of the code, so its branches join again as on a GPU. */
#include "scheduler/scheduler.h"

static const uint32_t once = 1;

/* One buffer is enough: nobody meets again before all who were there have read it and wait once more. */
static void conclude(struct work_item *first, uint32_t count, const struct work_item *model,
                     uint32_t absent) {
  struct rendezvous *place = &first->rendezvous[model->attends.kind == MEETING_OF_GROUP];
  uint32_t size = model->attends.size, room = MEETING_VALUES + count * size;
  if (place->capacity < room) place->shared = reallocate(place->shared, place->capacity = room, 1);
  if (size) *place->shared = (struct shared){.absent = absent};
  for (uint32_t i = 0; i < count; i++) {
    struct work_item *each = first + i;
    char *value = (char *)place->shared + MEETING_VALUES + i * size;
    if (absent >> i % 32 & 1) {
      memset(value, 0, size);
      continue;
    }
    if (size == sizeof(uint32_t)) memcpy(value, each->attends.value, sizeof(uint32_t));
    else if (size) memcpy(value, each->attends.value, size);
    each->counter = &once, each->waits_at = AT_NOTHING, each->attends.absent = absent;
  }
  place->arrived -= count - __builtin_popcount(absent);
  if (model->attends.kind == MEETING_OF_GROUP) ANNOUNCE(first->item.launch, meet_in_group, first->item.group);
  else if (model->attends.kind != MEETING_STEP) ANNOUNCE(first->item.launch, meet, first, count, absent);
}

static bool is_with(const struct work_item *each, const struct work_item *model) {
  return each->waits_at == AT_RENDEZVOUS && each->wait_site == model->wait_site;
}

/* `needed` has a bit for each work-item without which the result is wrong. */
const char *rendezvous(struct item *item, uint32_t site, uint32_t kind, uint32_t start, uint32_t count,
                       uint32_t needed, const char *value, uint32_t size) {
  static const uint32_t never;
  struct work_item *self = (struct work_item *)item, *first = item->group->items + start, *other = first;
  struct rendezvous *place = &first->rendezvous[kind == MEETING_OF_GROUP];
  self->attends = (struct attendance){value, size, kind, start, count, 0};
  self->waits_at = AT_RENDEZVOUS, self->wait_site = site, self->counter = &never, self->awaited = 1;
  if (++place->arrived == count) /* or else some wait at another site */
    while (other < first + count && is_with(other, self)) other++;
  if (other == first + count) conclude(first, count, self, 0);
  yield_to(self, other == first + count ? first : self + 1);
  uint32_t absent = self->attends.absent;
  if (absent && kind == MEETING_OF_ALL) {
    struct finding finding = FINDING(PARTIAL_SUB_GROUP, count - __builtin_popcount(absent), count);
    finding.is_warning = !(absent & needed);
    if (item->launch->command->is_strict) report(item, site, finding);
    else if (!finding.is_warning) report_and_end(item, site, finding);
  }
  return (char *)place->shared;
}

static bool may_go_alone(const struct work_item *each) {
  return each->waits_at == AT_RENDEZVOUS && each->attends.kind != MEETING_OF_GROUP &&
         each->attends.kind != MEETING_OF_PAIR;
}

/* Gives the one that waits at the earliest site, and whether any can run. */
static const struct work_item *earliest(const struct work_item *first, uint32_t count, bool *is_busy) {
  const struct work_item *found = NULL;
  for (const struct work_item *each = first; each < first + count; each++) {
    *is_busy |= can_run(each);
    if (may_go_alone(each) && (!found || each->wait_site < found->wait_site)) found = each;
  }
  return found;
}

bool conclude_meetings(struct group *group, bool is_last_resort) {
  bool has_concluded = false;
  for (struct work_item *each = group->items; each < group->end; each++) {
    if (!may_go_alone(each)) continue;
    struct work_item *first = group->items + each->attends.start;
    uint32_t count = each->attends.count, absent = 0;
    bool is_busy = false;
    const struct work_item *model = earliest(first, count, &is_busy);
    each = first + count - 1;
    /* One that polls may be waiting for what those in step are about to do. */
    if (is_busy && !(model->attends.kind == MEETING_STEP && group->progress.has_spun)) continue;
    if (model->attends.kind == MEETING_OF_ALL && !is_last_resort) continue;
    for (uint32_t i = 0; i < count; i++) absent |= (uint32_t)!is_with(first + i, model) << i;
    conclude(first, count, model, absent), has_concluded = true;
  }
  return has_concluded;
}

void forget_rendezvous(struct work_item *first) {
  free(first->rendezvous[0].shared), free(first->rendezvous[1].shared);
}
