/* Judges the accesses that a kernel's own comparison did not let through. */
#include "checked.h"

static bool is_placed(const struct extent *extent) {
  return extent->kind != UNKNOWN && extent->kind != NOT_USM && !extent->freed;
}

/* Finds the extent by the address, where the pointer tells nothing. A pointer into nowhere or into freed
   memory may have been offset on purpose, so that it reaches a live allocation. */
static void place(struct access *access, const struct extent *variables) {
  const struct item *item = access->item;
  const struct extent *found = extent_at(item, access->address, variables);
  if (!found && access->address - (uintptr_t)thread_slm() < SLM_WINDOW) {
    access->address = (uint32_t)access->address;
    found = &((struct checks *)item->launch->checks)->extents[SLM_EXTENT];
  }
  if (!found && access->extent->kind == UNKNOWN && variables)
    found = extent_near(item, access->address, NEIGHBOURHOOD);
  if (found) access->extent = found;
}

/* Beyond a cache line, where an allocation starts is chance, so its start counts as aligned too. */
static bool is_aligned(const struct access *access, uint32_t alignment) {
  uint64_t address = access->address, offset = address - access->extent->start;
  return !(address & (alignment - 1)) || (address % ALLOCATION_ALIGNMENT == 0 && offset % alignment == 0);
}

/* `variables` is null in a function that is not inlined, which cannot know its callers' private memory.
   `true_offset` is zero unless the offset wrapped. */
static bool admit(struct access *access, const struct extent *variables, uint32_t alignment,
                  int64_t true_offset) {
  if (!is_placed(access->extent)) place(access, variables);
  const struct extent *extent = access->extent;
  /* An offset that is a small negative number lies before the start, not 4 GiB after it. */
  if ((is_slm(extent) || extent->base) && !holds(extent, access->address, 1))
    access->address = extent->size >> 31 ? access->address : (uint64_t)(int32_t)access->address;

  if (true_offset) report_wrapped(access, true_offset);
  else if (extent->freed) report_freed(access);
  else if (!is_placed(extent) && !variables && access->address >= NEIGHBOURHOOD) return true;
  else if (!is_placed(extent)) report_not_usm(access);
  else if (!holds(extent, access->address, access->bytes)) report_outside(access);
  else if (!is_aligned(access, alignment)) report_misaligned(access, alignment);
  else return true;
  return false;
}

static struct access describe(const struct item *item, uint32_t site, uint32_t kind,
                              const struct extent *extent, uint64_t bytes) {
  return (struct access){.item = item,
                         .site = site,
                         .kind = kind % ACQUIRES,
                         .acquires = kind >= ACQUIRES,
                         .extent = extent,
                         .bytes = bytes,
                         .bytes_of_lane = bytes};
}

/* Returns whether the access may go ahead. */
ESIMD_EXPORT uint32_t esimd_host_check_block(struct item *item, uint32_t site, uint32_t kind,
                                             const struct extent *extent, const struct extent *variables,
                                             uint64_t bytes, uint32_t alignment, uint32_t element_bytes,
                                             uint64_t address, int64_t true_offset) {
  if (!bytes) return true;
  struct access access = describe(item, site, kind, extent, bytes);
  access.address = address;
  access.bytes_of_lane = element_bytes;
  if (!admit(&access, variables, alignment, true_offset)) return false;
  if (access.extent->may_race) look_for_races(&access);
  return true;
}

static bool continues(const struct access *run, const struct access *access) {
  return access->kind <= WRITE && access->extent == run->extent &&
         access->address == run->address + run->bytes &&
         (access->lane - run->lane) * access->bytes == run->bytes;
}

/* Switches the bad lanes off in `enabled`. */
ESIMD_EXPORT void esimd_host_check_lanes(struct item *item, uint32_t site, uint32_t kind,
                                         const struct extent *extent, const struct extent *variables,
                                         uint64_t bytes, uint32_t alignment, uint32_t lanes,
                                         const uint64_t *addresses, const int64_t *true_offsets,
                                         uint8_t *enabled) {
  struct access run = {0}; /* consecutive lanes are tracked at once */
  const struct extent *last = NULL;
  for (uint32_t lane = 0; lane < lanes; lane++) {
    if (!enabled[lane]) continue;
    /* Lanes whose pointer is unknown mostly lie where the one before them does. */
    uint64_t address = addresses[lane];
    if (last && holds(last, address, bytes) && !(address & (alignment - 1)) && !true_offsets[lane]) continue;
    struct access access = describe(item, site, kind, extent, bytes);
    access.lane = lane;
    access.address = address;
    enabled[lane] = admit(&access, variables, alignment, true_offsets[lane]);
    if (!enabled[lane]) continue;
    if (!access.extent->may_race) {
      last = access.extent;
      continue;
    }
    if (continues(&run, &access)) {
      run.bytes += bytes;
      continue;
    }
    if (run.bytes) look_for_races(&run);
    run = access;
  }
  if (run.bytes) look_for_races(&run);
}
