/* Consecutive work-items of a group wait for each other, and exchange values. */
#include "scheduler/scheduler.h"

/* Returns the values of all, in order. Two rounds take turns: nobody can be back for the one after next
   before all have read this one's. */
const char *rendezvous(struct item *item, uint32_t site, uint32_t first, uint32_t count, const char *value,
                       uint32_t size) {
  struct work_item *self = (struct work_item *)item, *leader = item->group->items + first;
  struct rendezvous *place = &leader->rendezvous[count == group_size(item)];
  struct round *round = &place->rounds[place->completed % 2];
  if (place->arrived == 0) round->point = NULL, round->size = size;
  if (round->capacity < count * size)
    round->values = reallocate(round->values, round->capacity = count * size, 1);
  memcpy(round->values + (self - leader) * size, value, size);
  ANNOUNCE(item->launch, release, item, &round->point, false);
  uint32_t awaited =
      round->size == size ? place->completed + 1 : UINT32_MAX; /* or they are at different calls */
  if (++place->arrived == count) place->arrived = 0, place->completed++;
  self->waits_at = AT_RENDEZVOUS, self->wait_site = site;
  wait_until(self, &place->completed, awaited);
  ANNOUNCE(item->launch, acquire, item, &round->point);
  return round->values;
}

void forget_rendezvous(struct work_item *leader) {
  for (int i = 0; i < 4; i++) free(leader->rendezvous[i / 2].rounds[i % 2].values);
}
