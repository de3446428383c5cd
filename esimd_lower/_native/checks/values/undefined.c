/* The shadow of memory for --check=uninit, which has a byte for each byte: see shadows.py.

   Only device USM, SLM and kernels' stacks ever have shadows that are not zero. The host may have written all
   other memory. */
#include <sys/mman.h>
#include <unistd.h>

#include "checks/checks.h"

enum { MOST_BITS = 46, LEAST_BITS = 38, PATTERN_BYTES = 2 << 20 };

static char *shadow;
static uint64_t shadow_mask;
static int pattern; /* a file full of NEVER_WRITTEN */

/* Half the address space. What lies outside it is then still distinct without its top bit. */
static void reserve_shadow(void) {
  for (int bits = MOST_BITS; bits >= LEAST_BITS && !shadow; bits--) {
    shadow_mask = (UINT64_C(1) << bits) - 1;
    size_t size = shadow_mask + 1 + (UINT64_C(1) << 32); /* a block may reach past the end */
    shadow = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (shadow == MAP_FAILED) shadow = NULL;
    else madvise(shadow, size, MADV_DONTDUMP);
  }
  pattern = above_standard_streams(memfd_create("esimd-never-written", MFD_CLOEXEC));
  char *bytes = memset(allocate(PATTERN_BYTES, 1), NEVER_WRITTEN, PATTERN_BYTES);
  if (write(pattern, bytes, PATTERN_BYTES) != PATTERN_BYTES) pattern = -1;
  free(bytes);
}

static unsigned char *shadow_at(uint64_t address) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, reserve_shadow);
  if (!shadow) die(FAILURE_NO_SHADOW);
  return (unsigned char *)shadow + (address & shadow_mask);
}

void begin_shadows(struct launch *launch) {
  launch->shadow = (uintptr_t)shadow_at(0);
  launch->shadow_mask = shadow_mask;
}

/* Long ranges are mapped anew, so that they cost memory only where a kernel goes on to write. */
void mark_shadow(struct item *, uint64_t address, uint64_t size, uint32_t code) {
  unsigned char *at = shadow_at(address), *end = at + size;
  if (size >= 2 * PATTERN_BYTES) {
    size_t head = -(uintptr_t)at % PAGE_BYTES;
    memset(at, code, head);
    int flags = MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE | (code ? 0 : MAP_ANONYMOUS);
    for (at += head; end - at >= PATTERN_BYTES;) {
      size_t piece = code ? PATTERN_BYTES : (end - at) & -(size_t)PAGE_BYTES;
      if (mmap(at, piece, PROT_READ | PROT_WRITE, flags, code ? pattern : -1, 0) == MAP_FAILED) break;
      at += piece;
    }
  }
  memset(at, code, end - at);
}

void copy_shadow(struct item *, uint64_t target, uint64_t source, uint64_t size) {
  memmove(shadow_at(target), shadow_at(source), size);
}

static struct finding with_origin(const struct item *item, unsigned char code, struct finding finding) {
  const struct code *own = item->launch->command->code;
  finding.note = site_of(own, own->origins[code & ~COMPUTED]);
  return finding;
}

void report_undefined(struct item *item, uint32_t site, uint32_t use, const char *codes, uint32_t lanes,
                      uint32_t size) {
  uint32_t byte = 0;
  while (byte < lanes * size - 1 && !codes[byte]) byte++;
  struct finding finding = with_origin(item, codes[byte], FINDING(USES_UNDEFINED, use));
  finding.lane = byte / size;
  report(item, site, finding);
}

/* A mere copy of undefined bytes leaves device memory unwritten. */
static void judge_lane(const struct access *access, bool keeps_shadow) {
  unsigned char *codes = shadow_at(access->address + access->extent->base);
  bool is_atomic = access->kind != ACCESS_WRITE, was_reported = false;
  for (uint64_t i = 0; i < access->bytes; i++) {
    if (!codes[i]) continue;
    bool is_used = is_atomic || codes[i] & COMPUTED;
    if (is_used && !was_reported)
      report_access(access, access->address + i,
                    with_origin(access->item, codes[i],
                                is_atomic ? FINDING(UPDATES_UNDEFINED) : FINDING(STORES_UNDEFINED)));
    was_reported |= is_used;
    if (access->kind != ACCESS_ATOMIC_READ) codes[i] = keeps_shadow && !is_used ? NEVER_WRITTEN : 0;
  }
}

static bool is_all_defined(const unsigned char *codes, uint64_t size) {
  unsigned char seen = 0;
  while (size--) seen |= *codes++;
  return !seen;
}

/* After a store, or before an atomic. ACCESS_READ stands for a write that needs no judging. */
void judge_shadow(struct item *item, uint32_t site, uint32_t kind, const uint64_t *addresses,
                  const char *enabled, uint32_t lanes, uint64_t bytes) {
  static const struct extent nowhere = {.kind = MEMORY_UNKNOWN};
  for (uint32_t lane = 0; lane < lanes; lane++) {
    uint64_t address = addresses[lane];
    if (!enabled[lane] || is_all_defined(shadow_at(address), bytes)) continue;
    if (kind == ACCESS_READ) {
      memset(shadow_at(address), 0, bytes);
      continue;
    }
    const struct extent *extent = extent_at(item, address, NULL) ?: surface_at(item->launch, address);
    if (!extent && kind == ACCESS_WRITE) continue;
    struct extent slm = item->launch->extents[SLM_EXTENT];
    slm.base = (uintptr_t)item->slm;
    if (!extent) extent = item->slm && address - slm.base < SLM_WINDOW ? &slm : &nowhere;
    struct access access = {
        item, site, kind, .extent = extent, address - extent->base, bytes, lane, lanes > 1 ? bytes : 4};
    judge_lane(&access, extent->kind == MEMORY_DEVICE);
  }
}
