/* Places each lane of a doubtful access in an extent, and judges its bounds, alignment and wrapping. */
#include "checked.h"

/* Finds the extent by the address, where the pointer tells nothing. A pointer into nowhere or into freed
   memory may have been offset on purpose, so that it reaches a live allocation. */
void place_access(struct access *access, const struct extent *variables) {
  const struct item *item = access->item;
  const struct extent *found = extent_at(item, access->address, variables);
  if (!found && item->slm && access->address - (uintptr_t)item->slm < SLM_WINDOW) {
    access->address = (uint32_t)access->address;
    found = &item->launch->extents[SLM_EXTENT];
  }
  if (!found && access->extent->kind == EXTENT_UNKNOWN && variables)
    found = extent_near(item, access->address, NEIGHBOURHOOD);
  if (found) access->extent = found;
}

void judge_wrapping(struct item *item, struct message *message, const int64_t *true_offsets) {
  FOR_EACH_LANE(access) {
    if (!true_offsets[access.lane]) continue;
    report_wrapped(&access, true_offsets[access.lane]);
    message->enabled[access.lane] = false;
  }
}

void judge_bounds(struct item *item, struct message *message, const int64_t *facts) {
  (void)facts;
  FOR_EACH_LANE(access) {
    const struct extent *extent = access.extent;
    /* A function that is not inlined cannot know its callers' private memory. */
    bool may_be_private = !message->variables && access.address >= NEIGHBOURHOOD;
    if (extent->freed) report_freed(&access);
    else if (is_placed(extent) ? holds(extent, access.address, access.bytes) : may_be_private) continue;
    else (is_placed(extent) ? report_outside : report_not_usm)(&access);
    message->enabled[access.lane] = false;
  }
}

/* Beyond a cache line, where an allocation starts is chance, so its start counts as aligned too. */
void judge_alignment(struct item *item, struct message *message, const int64_t *facts) {
  uint64_t alignment = facts[0], dropped_bits = facts[1];
  FOR_EACH_LANE(access) {
    uint64_t address = access.address |= dropped_bits, offset = address - access.extent->start;
    if (!is_placed(access.extent) || address % alignment == 0) continue;
    if (address % ALLOCATION_ALIGNMENT == 0 && offset % alignment == 0) continue;
    report_misaligned(&access, alignment);
    message->enabled[access.lane] = false;
  }
}
