/* Consecutive work-items of a group wait for each other, and exchange values. */
#include <string.h>

#include "scheduler.h"

/* Returns the values of all, in order. Two rounds take turns: nobody can be back for the one after next
   before all have read this one's. */
const char *meet(struct item *item, uint32_t site, uint32_t first, uint32_t count, const char *value,
                 uint32_t size) {
  struct work_item *self = (struct work_item *)item, *host = item->group->items + first;
  struct meeting *meeting = &host->meetings[count == group_size(item)];
  struct round *round = &meeting->rounds[meeting->completed % 2];
  if (meeting->arrived == 0) round->known = NULL, round->size = size;
  if (round->capacity < count * size)
    round->values = reallocate(round->values, round->capacity = count * size, 1);
  memcpy(round->values + (self - host) * size, value, size);
  if (finds_races(item)) races_tell(item, &round->known, false);
  uint32_t awaited =
      round->size == size ? meeting->completed + 1 : UINT32_MAX; /* or they are at different calls */
  if (++meeting->arrived == count) meeting->arrived = 0, meeting->completed++;
  self->waits_at = AT_MEETING, self->wait_site = site;
  wait_until(self, &meeting->completed, awaited);
  if (finds_races(item)) races_learn(item, &round->known);
  return round->values;
}

void forget_meetings(struct work_item *host) {
  for (int i = 0; i < 4; i++) free(host->meetings[i / 2].rounds[i % 2].values);
}
