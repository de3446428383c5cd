/* Places each lane of a doubtful access in an extent, and judges its bounds, alignment and wrapping. */
#include "checked.h"

static bool is_placed(const struct extent *extent) {
  return extent->kind != EXTENT_UNKNOWN && extent->kind != EXTENT_NOT_USM && !extent->freed;
}

/* Finds the extent by the address, where the pointer tells nothing. A pointer into nowhere or into freed
   memory may have been offset on purpose, so that it reaches a live allocation. */
static void place(struct access *access, const struct extent *variables) {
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

bool next_lane(const struct item *item, const struct message *message, uint32_t *lane,
               struct access *access) {
  while (*lane < message->lanes && !message->enabled[*lane]) ++*lane;
  if (*lane == message->lanes || !message->bytes) return false;
  *access = (struct access){.item = item,
                            .site = message->site,
                            .kind = message->kind,
                            .acquires = message->acquires,
                            .extent = message->extent,
                            .address = message->addresses[*lane],
                            .bytes = message->bytes,
                            .lane = (*lane)++,
                            .bytes_of_lane = message->lanes > 1 ? message->bytes : message->element_bytes};
  if (!is_placed(access->extent)) place(access, message->variables);
  const struct extent *extent = access->extent;
  /* An offset that is a small negative number lies before the start, not 4 GiB after it. */
  if ((is_slm(extent) || extent->base) && !holds(extent, access->address, 1) && !(extent->size >> 31))
    access->address = (int32_t)access->address;
  return true;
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
