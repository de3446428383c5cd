/* The race detector's memory. It is reserved generously, and paid for only where it is touched. */
#include <stdatomic.h>
#include <sys/mman.h>

#include "checks/races/races.h"

enum {
  ADDRESS_BITS = 47,
  SEGMENT_BITS = 26,
  CELL_BYTES = 4,
  SEGMENT_BYTES = CELL_BYTES << SEGMENT_BITS,
  LARGE_EXTENT = 1 << 20,
  CHUNK_BYTES = sizeof(struct history) << CHUNK_BITS,
  SPARE_CHUNKS = 32,
};

struct segment {
  struct segment *older;
  char *bytes;
  atomic_bool has_huge_pages;
};

struct cells {
  struct lock lock;
  struct segment *newest;
  struct segment *_Atomic segments[1 << (ADDRESS_BITS - SEGMENT_BITS)];
};

static void *map(size_t size) {
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) die(FAILURE_NO_MEMORY_FOR_RACES);
  return memory;
}

struct cells *create_cells(void) { return map(sizeof(struct cells)); }

void destroy_cells(struct cells *cells) {
  for (struct segment *segment = cells->newest, *older; segment; segment = older) {
    older = segment->older;
    munmap(segment->bytes, SEGMENT_BYTES);
    free(segment);
  }
  munmap(cells, sizeof *cells);
}

static struct segment *add_segment(struct cells *cells, size_t index) {
  HOLD(&cells->lock);
  if (!cells->segments[index]) {
    struct segment *segment = allocate(1, sizeof *segment);
    segment->older = cells->newest;
    segment->bytes = map(SEGMENT_BYTES);
    cells->segments[index] = cells->newest = segment;
  }
  return cells->segments[index];
}

void *cells_at(struct cells *cells, uint64_t address, const struct extent *extent) {
  size_t index = (address >> SEGMENT_BITS) % (1 << (ADDRESS_BITS - SEGMENT_BITS));
  struct segment *segment = cells->segments[index];
  if (!segment) segment = add_segment(cells, index);
  /* Huge pages save most of the time on large arrays, but would slow a small launch down. */
  if (extent->size >= LARGE_EXTENT && !segment->has_huge_pages) {
    segment->has_huge_pages = true;
    madvise(segment->bytes, SEGMENT_BYTES, MADV_HUGEPAGE);
  }
  return segment->bytes + address % (1 << SEGMENT_BITS) * CELL_BYTES;
}

bool is_contiguous(uint64_t first, uint64_t last) { return first >> SEGMENT_BITS == last >> SEGMENT_BITS; }

/* Kept from launch to launch, because the system takes longer to clear a page than we take to fill it. */
static struct history *_Atomic spare_chunks[SPARE_CHUNKS];

uint32_t start_chunk(struct histories *histories) {
  uint32_t chunk = histories->chunk_count++;
  if (chunk >= SPLIT >> CHUNK_BITS) die(FAILURE_TOO_MANY_ACCESSES);
  for (size_t i = 0; i < SPARE_CHUNKS && !histories->chunks[chunk]; i++)
    histories->chunks[chunk] = atomic_exchange(&spare_chunks[i], NULL);
  if (!histories->chunks[chunk]) histories->chunks[chunk] = map(CHUNK_BYTES);
  return chunk ? chunk << CHUNK_BITS : 1;
}

void free_histories(struct histories *histories) {
  size_t most = sizeof histories->chunks / sizeof *histories->chunks;
  for (size_t i = 0; i < most && (histories->chunks[i] || i < histories->chunk_count); i++) {
    struct history *chunk = histories->chunks[i];
    for (size_t spare = 0; chunk && spare < SPARE_CHUNKS; spare++)
      chunk = atomic_exchange(&spare_chunks[spare], chunk);
    if (chunk) munmap(chunk, CHUNK_BYTES);
  }
}
