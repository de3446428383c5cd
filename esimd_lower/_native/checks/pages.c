/* While no command runs, pages that the host must not touch are protected: device USM, and the USM of
   commands that it has not waited for. The first access to each is then reported, and goes ahead. */
#include <dlfcn.h>
#include <execinfo.h>
#include <string.h>
#include <sys/mman.h>

#include "host.h"

/* These bound the time that opening and closing takes, which is spent at each wait. */
enum { MOST_GUARDED = 64, MOST_GUARDED_BYTES = 1 << 20, MOST_RANGES = 64, MOST_FRAMES = 24 };

static struct span guarded[MOST_GUARDED], ranges[MOST_RANGES]; /* the newest device allocations; footprints */
static size_t range_count;
static bool is_device_closed, is_ending;

static uint64_t page_of(uint64_t address) { return address & -(uint64_t)PAGE_BYTES; }

static void protect(struct span span, int access) {
  if (span.end) mprotect((void *)span.start, span.end - span.start, access);
}

static void open_ranges(void) {
  while (range_count) protect(ranges[--range_count], PROT_READ | PROT_WRITE);
}

void open_pages(void) {
  open_ranges();
  for (size_t i = 0; is_device_closed && i < MOST_GUARDED; i++) protect(guarded[i], PROT_READ | PROT_WRITE);
  is_device_closed = false;
}

static void open_for_good(void) {
  lock_timeline();
  is_ending = true;
  open_pages();
  unlock_timeline();
}

static void add_range(const struct span *span) {
  struct span pages = {page_of(span->start), page_of(span->end + PAGE_BYTES - 1),
                       .kind = is_writing(span->kind)};
  for (struct span *range = ranges; range < ranges + range_count; range++)
    if (range->kind == pages.kind && range->start <= pages.start && pages.start <= range->end) {
      range->end = pages.end > range->end ? pages.end : range->end;
      return;
    }
  struct allocation found;
  if (range_count < MOST_RANGES && find_allocation(span->start, &found) && !found.freed &&
      found.has_own_pages && !is_device_usm(&found))
    ranges[range_count++] = pages;
}

void close_pages(void) {
  static bool has_begun;
  open_ranges();
  catch_crashes();
  if (is_ending || !catches_faults()) return;
  if (!has_begun) has_begun = true, atexit(open_for_good);
  for (size_t i = 0; !is_device_closed && i < MOST_GUARDED; i++) protect(guarded[i], PROT_NONE);
  is_device_closed = true;
  for (const struct task *task = tasks; task < tasks + MOST_TASKS; task++)
    for (size_t i = 0; task->is_open && i < task->footprint.count; i++) add_range(&task->footprint.spans[i]);
  for (enum access_kind kind = ACCESS_READ; kind <= ACCESS_WRITE; kind++)
    for (size_t i = 0; i < range_count; i++)
      if (ranges[i].kind == kind) protect(ranges[i], kind == ACCESS_WRITE ? PROT_NONE : PROT_READ);
}

void guard_device_memory(uint64_t start, uint64_t size) {
  static size_t count;
  struct span pages = {
      start, start + (size < MOST_GUARDED_BYTES ? page_of(size + PAGE_BYTES - 1) : MOST_GUARDED_BYTES), 0, 0};
  lock_timeline();
  struct span *slot = &guarded[count++ % MOST_GUARDED];
  protect(*slot, PROT_READ | PROT_WRITE);
  *slot = pages;
  if (is_device_closed) protect(pages, PROT_NONE);
  unlock_timeline();
  settle();
}

void stop_guarding(uint64_t start) {
  lock_timeline();
  for (struct span *slot = guarded; slot < guarded + MOST_GUARDED; slot++)
    if (slot->start == start) protect(*slot, PROT_READ | PROT_WRITE), *slot = (struct span){0};
  unlock_timeline();
}

/* For a command that does not pass through the layer. */
static bool is_in_runtime(void) {
  void *frames[MOST_FRAMES];
  Dl_info library;
  for (int i = backtrace(frames, MOST_FRAMES); i--;)
    if (dladdr(frames[i], &library) && is_library(library.dli_fname, "libintelocl.so")) return true;
  return false;
}

static void judge_host_access(const struct allocation *allocation, uint64_t address, bool writes) {
  if (is_device_usm(allocation)) {
    char *place = usm_place(address);
    report_on_host(
        "device-memory-on-host", host_site(),
        format("%s at %s, which only kernels and copies can reach", writes ? "write" : "read", place),
        format("\"access\": \"%s\"", writes ? "write" : "read"));
    return free(place);
  }
  for (const struct task *task = tasks; task < tasks + MOST_TASKS; task++)
    for (size_t i = 0; task->is_open && i < task->footprint.count; i++) {
      const struct span *span = &task->footprint.spans[i];
      if (span->start <= address && address < span->end && (writes || is_writing(span->kind)))
        return report_early_access(task, span, address, writes);
    }
}

bool excuse_fault(uint64_t address, bool writes) {
  struct allocation found;
  if (!settings.target.check || holds_timeline() || !find_allocation(address, &found) ||
      !found.has_own_pages || page_of(address) - found.start >= found.size)
    return false;
  bool is_host = !is_in_runtime();
  lock_timeline();
  if (is_host) judge_host_access(&found, address, writes);
  struct span page = {page_of(address), page_of(address) + PAGE_BYTES, 0, 0};
  if (is_device_usm(&found))
    page = (struct span){found.start, page_of(found.start + found.size + PAGE_BYTES - 1), 0, 0};
  bool is_open = !mprotect((void *)page.start, page.end - page.start, PROT_READ | PROT_WRITE);
  unlock_timeline();
  return is_open;
}
