/* Judges the bounds, the alignment and the wrapping of each lane of an access. */
#include <sys/uio.h>
#include <unistd.h>

#include "checks/checks.h"

void report_access(const struct access *access, uint64_t first_bad_byte, struct finding finding) {
  finding.own.access = access->kind, finding.own.size = access->bytes, finding.address = access->address;
  finding.lane = access->lane + (first_bad_byte - access->address) / access->bytes_of_lane;
  finding.is_withheld = access->is_withheld;
  memcpy(&finding.memory, access->extent, sizeof finding.memory);
  report(access->item, access->site, finding);
}

static void report_at_start(const struct access *access, bool is_warning, struct finding finding) {
  finding.is_warning = is_warning;
  report_access(access, access->address, finding);
}

/* The only way to switch a lane off. The caller then reports it. */
static void withhold(struct access *access, struct message *message) {
  access->is_withheld = true;
  message->enabled[access->lane] = false;
}

/* Its bounds are not reported too. */
void judge_wrapping(struct item *item, struct message *message, const int64_t *true_offsets) {
  FOR_EACH_LANE(access) {
    if (!true_offsets[access.lane]) continue;
    if (!is_placed(access.extent) || !holds(access.extent, access.address, access.bytes))
      withhold(&access, message);
    report_at_start(&access, false, FINDING(WRAPPED, .true_offset = true_offsets[access.lane]));
  }
}

bool is_readable(const char *start, uint64_t bytes) {
  char byte;
  for (uintptr_t at = (uintptr_t)start; at < (uintptr_t)start + bytes; at += PAGE_BYTES - at % PAGE_BYTES)
    if (process_vm_readv(getpid(), &(struct iovec){&byte, 1}, 1, &(struct iovec){(void *)at, 1}, 1, 0) != 1)
      return false;
  return true;
}

/* A read that has left its tensor gets what a GPU would give it. It may be meant to, as when several tensors
   are reached as one base and a table of offsets. */
static bool may_read_elsewhere(const struct access *access) {
  if (!process.serves_tensors || access->kind != ACCESS_READ) return false;
  if (is_slm(access->extent) || access->extent->base) return false;
  const struct extent *other = extent_at(access->item, access->address, NULL);
  return (other && is_placed(other) && holds(other, access->address, access->bytes)) ||
         is_readable((char *)access->address, access->bytes);
}

/* A GPU rounds a group's SLM up to a power of two, and real kernels stray into the rest. Nothing else is
 * there. */
static bool is_in_spare_slm(const struct access *access) {
  const struct launch *launch = access->item->launch;
  uint64_t given = 1 << 10;
  while (given < launch->slm_size) given *= 2;
  return is_slm(access->extent) && launch->checks->traits & TRAIT_IS_ORDINARY &&
         access->address >= launch->slm_size && access->address < given &&
         access->bytes <= given - access->address;
}

/* For a lane that lies partly or wholly outside. A read goes ahead if that is safe, which this returns. Of a
   write, the bytes inside are stored here. */
static bool salvage(const struct access *access) {
  struct access inside = *access;
  if (is_in_spare_slm(access)) return true;
  if (access->kind > ACCESS_WRITE || !clip(&inside)) return may_read_elsewhere(access);
  if (access->kind == ACCESS_READ) {
    uint64_t end = access->address + access->bytes - 1, kept = inside.address + inside.bytes - 1;
    bool has_same_pages = (end ^ kept) < PAGE_BYTES && (access->address ^ inside.address) < PAGE_BYTES;
    return is_slm(access->extent) || access->extent->base || has_same_pages ||
           is_readable((char *)access->address, access->bytes);
  }
  if (access->item->launch->command->is_rerun) return false; /* it could not be undone */
  char *memory = real_address(access, inside.address);
  for (uint64_t i = 0; access->message->data && i < inside.bytes; i++)
    memory[i] = stored_byte(access, inside.address - access->address + i);
  if (access->item->launch->shadow) mark_shadow(NULL, (uintptr_t)memory, inside.bytes, 0);
  return false;
}

/* A kernel may be given memory of which tensors.c has not heard, such as a NumPy array's. */
static bool is_some_tensor(const struct access *access) {
  return process.serves_tensors && is_readable((char *)access->address, access->bytes);
}

/* What is wrong with these does not keep them from going ahead. */
static void judge_inside(const struct access *access) {
  const struct extent *extent = access->extent;
  uint64_t offset = access->address - extent->start;
  if (extent->is_foreign) report_at_start(access, false, FINDING(FOREIGN));
  else if (extent->base && extent->size > UINT64_C(1) << 32)
    report_at_start(access, false, FINDING(HUGE_SURFACE));
  else if (extent->range_end && (offset < extent->range_start || offset + access->bytes > extent->range_end))
    report_at_start(access, true, FINDING(BEYOND_RANGE, extent->range_start, extent->range_end));
}

/* The back end deletes a load whose value nothing uses. */
void judge_bounds(struct item *item, struct message *message, const int64_t *is_unused) {
  FOR_EACH_LANE(access) {
    const struct extent *extent = access.extent;
    /* A function that is not inlined cannot know its callers' private memory. */
    bool may_be_private = !message->variables && access.address >= NEIGHBOURHOOD;
    if (extent->is_freed) withhold(&access, message), report_at_start(&access, false, FINDING(FREED));
    else if (!is_placed(extent)) {
      if (!may_be_private && !is_some_tensor(&access))
        withhold(&access, message), report_at_start(&access, false, FINDING(NOT_USM));
    } else if (holds(extent, access.address, access.bytes)) judge_inside(&access);
    else {
      if (!salvage(&access)) withhold(&access, message);
      uint64_t first_bad_byte =
          holds(extent, access.address, 1) ? extent->start + extent->size : access.address;
      report_access(&access, first_bad_byte, RECORD(OUTSIDE, .is_warning = is_unused && *is_unused));
    }
  }
}

/* Beyond a cache line, where an allocation starts is chance, so its start counts as aligned too. */
void judge_alignment(struct item *item, struct message *message, const int64_t *facts) {
  uint64_t wanted = facts[0], needed = facts[1], dropped_bits = facts[2];
  FOR_EACH_LANE(access) {
    uint64_t address = access.address |= dropped_bits, offset = address - access.extent->start;
    if (!is_placed(access.extent) || address % wanted == 0) continue;
    if (address % ALLOCATION_ALIGNMENT == 0 && offset % wanted == 0) continue;
    /* x86 may end the process for an atomic that spans two cache lines. */
    if (access.kind > ACCESS_WRITE && address % 64 + access.bytes > 64) withhold(&access, message);
    bool is_trusted = item->launch->command->code->traits & TRAIT_IS_HANDWRITTEN;
    bool is_needed = (address % needed && !is_trusted) || access.is_withheld;
    report_at_start(&access, !is_needed,
                    FINDING(MISALIGNED, address % needed ? needed : wanted, dropped_bits));
  }
}
