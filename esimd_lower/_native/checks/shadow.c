/* The race detector's memory. It is reserved generously, and paid for only where it is touched. */
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "races.h"

enum {
  ADDRESS_BITS = 47,
  REGION_BITS = 26,
  SHADOW_PER_BYTE = 4,
  REGION_SHADOW_BYTES = SHADOW_PER_BYTE << REGION_BITS,
  LARGE_EXTENT = 1 << 20,
  CHUNK_BYTES = sizeof(struct history) << CHUNK_BITS,
  SPARE_CHUNKS = 32,
};

struct region {
  struct region *older;
  char *bytes;
  atomic_bool has_huge_pages;
};

struct shadow {
  pthread_mutex_t lock;
  struct region *newest;
  struct region *_Atomic regions[1 << (ADDRESS_BITS - REGION_BITS)];
};

static void *map(size_t size) {
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) die("out of memory for --check=races");
  return memory;
}

struct shadow *create_shadow(void) {
  struct shadow *shadow = map(sizeof *shadow);
  pthread_mutex_init(&shadow->lock, NULL);
  return shadow;
}

void destroy_shadow(struct shadow *shadow) {
  for (struct region *region = shadow->newest, *older; region; region = older) {
    older = region->older;
    munmap(region->bytes, REGION_SHADOW_BYTES);
    free(region);
  }
  pthread_mutex_destroy(&shadow->lock);
  munmap(shadow, sizeof *shadow);
}

static struct region *add_region(struct shadow *shadow, size_t index) {
  take_lock(&shadow->lock);
  if (!shadow->regions[index]) {
    struct region *region = allocate(1, sizeof *region);
    region->older = shadow->newest;
    region->bytes = map(REGION_SHADOW_BYTES);
    shadow->regions[index] = shadow->newest = region;
  }
  drop_lock();
  return shadow->regions[index];
}

void *shadow_of(struct shadow *shadow, uint64_t address, const struct extent *extent) {
  size_t index = (address >> REGION_BITS) % (1 << (ADDRESS_BITS - REGION_BITS));
  struct region *region = shadow->regions[index];
  if (!region) region = add_region(shadow, index);
  /* Huge pages save most of the time on large arrays, but would slow a small launch down. */
  if (extent->size >= LARGE_EXTENT && !region->has_huge_pages) {
    region->has_huge_pages = true;
    madvise(region->bytes, REGION_SHADOW_BYTES, MADV_HUGEPAGE);
  }
  return region->bytes + address % (1 << REGION_BITS) * SHADOW_PER_BYTE;
}

bool is_contiguous(uint64_t first, uint64_t last) { return first >> REGION_BITS == last >> REGION_BITS; }

/* Kept from launch to launch, because the system takes longer to clear a page than we take to fill it. */
static struct history *_Atomic spare_chunks[SPARE_CHUNKS];

uint32_t start_chunk(struct histories *histories) {
  uint32_t chunk = histories->chunk_count++;
  if (chunk >= SPLIT >> CHUNK_BITS) die("this launch makes too many accesses for --check=races");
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
