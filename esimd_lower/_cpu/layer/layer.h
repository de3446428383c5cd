/* What translated kernels and the C code that they call see of the layer. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ESIMD_EXPORT __attribute__((visibility("default")))

enum check_level { CHECK_NOTHING, CHECK_MEMORY, CHECK_RACES };

enum {
  BARRIER_COUNT = 32,  /* named barriers; number 0 is the work-group's own */
  SLM_WINDOW = 1 << 24 /* bytes that an SLM address can reach; also in abi.py */
};

enum argument_kind {
  ARGUMENT_VALUE = 'v',
  ARGUMENT_SURFACE = 's',
  ARGUMENT_POINTER = 'p', /* USM, or a buffer in pointer mode */
  ARGUMENT_LOCAL = 'l'
};

/* The layouts of `argument` and of the heads of `launch` and `item` are mirrored in abi.py. */
struct argument {
  uint64_t size;    /* of a buffer or local accessor, in bytes */
  uint64_t address; /* a local accessor's offset in SLM; a USM pointer */
  uint32_t kind;
  uint32_t is_buffer;
};

/* One call of clEnqueueNDRangeKernel. Its address is the kernel's last parameter. */
struct launch {
  void *const *host_functions;
  struct argument *arguments; /* a surface's index is its position here */
  void *checks;               /* belongs to checks.h */
  uint32_t slm_size;          /* static SLM and local accessors */
  uint32_t merged_groups;     /* how many of the program's groups run as one, along dimension 0 */
  uint32_t local_bits;        /* the low bits of a merged group's local id that are the program's */

  uint32_t static_slm_size;
  uint32_t argument_count;
  uint32_t dimensions; /* ids are in OpenCL's order, which is the reverse of SYCL's */
  enum check_level check;
  const char *kernel_name; /* readable */
  struct translation *translation;
  struct findings *findings;
};

/* One work-item, on the kernel's stack. A call of `@__esimd_host_NAME(...)` in the IR reaches the exported
   function `esimd_host_NAME(item, ...)`. One thread runs a whole work-group, and one at a time. */
struct item {
  struct launch *launch;
  uint64_t global_id[3], local_id[3], group_id[3], local_size[3], group_count[3];

  /* The rest is set only in kernels that have barriers. */
  uint32_t round, resume_point, waits_at, wait_site;
  uint32_t parted_site; /* its barrier when the group first met at different ones */
  uint32_t awaited_phase[BARRIER_COUNT];
};

enum { ITEM_BYTES = 320 };
_Static_assert(sizeof(struct item) <= ITEM_BYTES, "raise ITEM_BYTES here and in abi.py");

static inline uint64_t linear(const uint64_t id[3], const uint64_t size[3]) {
  return (id[2] * size[1] + id[1]) * size[0] + id[0];
}

static inline uint32_t group_size(const struct item *item) {
  return item->local_size[0] * item->local_size[1] * item->local_size[2];
}

/* slm.c: the SLM of the work-group that this thread runs. The low 32 bits of its address are zero. */
char *thread_slm(void);

/* allocations.c */
enum { ALLOCATION_ALIGNMENT = 64 }; /* bytes, at least */

struct allocation {
  uint64_t start, size;
  const char *kind; /* "host", "device" or "shared" */
  bool freed;
};

/* The USM allocation that holds `address`, else the nearest one. False if there has been none. */
bool find_allocation(uint64_t address, struct allocation *found);

/* findings.c */

/* Counts one occurrence of `kind`, a string literal, at a site of the translation. The first occurrence is
   stored with the work-item's ids and `message`, and `details` if not null: members of a JSON object. */
void report(const struct item *item, uint32_t site, const char *kind, const char *message,
            const char *details);

/* Counts an occurrence only if `report` has seen one before, which spares the caller the formatting. */
bool count_repeat(const struct item *item, uint32_t site, const char *kind);

/* The same for a finding about two sites, which count as one pair in either order. */
void report_pair(const struct item *item, uint32_t site, uint32_t other, const char *kind,
                 const char *message, const char *details);
bool count_repeated_pair(const struct item *item, uint32_t site, uint32_t other, const char *kind);

/* JSON members that name a work-item. */
char *ids_json(const uint64_t global[3], const uint64_t local[3], const uint64_t group[3]);

/* The JSON object that describes a site. */
const char *site_json(const struct launch *launch, uint32_t site);

/* support.c: these end the process when memory runs out. */
void *allocate(size_t count, size_t size); /* zeroed */
void *reallocate(void *old, size_t count, size_t size);
char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void die(const char *problem);

/* support.c: renumbers a new file, lest it become a standard stream that the program has closed. */
int above_standard_streams(int file);
