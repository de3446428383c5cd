#include "checked.h"

void judge_store(struct item *item, struct message *message, const int64_t *facts) {
  (void)facts;
  FOR_EACH_LANE(access) {
    if (!is_placed(access.extent) || is_slm(access.extent) || !clip(&access)) continue;
    if (item->launch->shadow)
      mark_shadow(NULL, (uintptr_t)real_address(&access, access.address), access.bytes, 0);
  }
}
