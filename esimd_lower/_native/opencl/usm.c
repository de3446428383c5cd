/* Allocating and freeing USM. */
#include "checks/host/host.h"
#include "opencl/opencl.h"

enum { PADDING_BYTES = 512 }; /* the longest block message */

static clHostMemAllocINTEL_fn real_allocate_host;
static clDeviceMemAllocINTEL_fn real_allocate_device, real_allocate_shared;
static clMemFreeINTEL_fn real_free, real_blocking_free;

/* Programs count on a GPU's allocator, which never returns less than a cache line's alignment. */
static cl_uint at_least_gpu(cl_uint alignment) {
  bool is_valid = (alignment & (alignment - 1)) == 0;
  return is_valid && alignment < ALLOCATION_ALIGNMENT ? ALLOCATION_ALIGNMENT : alignment;
}

/* Under the checks, zeros follow an allocation, so that a read may overhang it. Memory that may be closed to
   the host gets whole pages. Its context is kept, or the runtime might free it without our knowing. */
static void *allocate_usm(enum memory_kind kind, cl_context context, cl_device_id device,
                          const cl_mem_properties_intel *properties, size_t size, cl_uint alignment,
                          cl_int *error) {
  if (is_too_large(size)) return fail_with(CL_INVALID_BUFFER_SIZE, error);
  uint32_t checks = size && size < SIZE_MAX / 2 ? process.checks : CHECK_NOTHING;
  bool is_device = kind == MEMORY_DEVICE, has_own_pages = checks && (is_device || checks & CHECK_RACES);
  size_t padded = !checks ? size : size + PADDING_BYTES + (has_own_pages ? 2 * PAGE_BYTES : 0);
  alignment = at_least_gpu(alignment);
  char *block = kind == MEMORY_HOST
                    ? UNLOCKED(real_allocate_host)(context, properties, padded, alignment, error)
                    : UNLOCKED(is_device ? real_allocate_device : real_allocate_shared)(
                          context, device, properties, padded, alignment, error);
  if (!block || !checks) return block;
  char *start = block + (has_own_pages ? -(uintptr_t)block % PAGE_BYTES : 0);
  struct allocation new = {
      {(uintptr_t)start, size, .kind = kind}, context, block, .has_own_pages = has_own_pages};
  memset(start + size, 0, PADDING_BYTES);
  next.clRetainContext(context);
  add_allocation(new);
  if (is_device && checks & CHECK_UNINIT) mark_shadow(NULL, new.memory.start, size, NEVER_WRITTEN);
  if (is_device) guard_device_memory(&new.memory);
  return start;
}

static void *allocate_host(cl_context context, const cl_mem_properties_intel *properties, size_t size,
                           cl_uint alignment, cl_int *error) {
  return allocate_usm(MEMORY_HOST, context, NULL, properties, size, alignment, error);
}

static void *allocate_device(cl_context context, cl_device_id device,
                             const cl_mem_properties_intel *properties, size_t size, cl_uint alignment,
                             cl_int *error) {
  return allocate_usm(MEMORY_DEVICE, context, device, properties, size, alignment, error);
}

static void *allocate_shared(cl_context context, cl_device_id device,
                             const cl_mem_properties_intel *properties, size_t size, cl_uint alignment,
                             cl_int *error) {
  return allocate_usm(MEMORY_SHARED, context, device, properties, size, alignment, error);
}

static void release(const struct allocation *old) {
  const struct memory *memory = &old->memory;
  if (process.checks & CHECK_UNINIT && memory->kind == MEMORY_DEVICE)
    mark_shadow(NULL, memory->start, memory->size, 0);
  mark_released(memory->start);
  UNLOCKED(real_blocking_free ?: real_free)(old->context, old->block);
  next.clReleaseContext(old->context);
}

/* OpenCL's blocking free waits for every command. SYCL promises no wait, so to the checks it is none. */
static cl_int free_with(clMemFreeINTEL_fn real, cl_context context, void *pointer) {
  struct allocation before = mark_freed(pointer);
  if (!before.memory.size) return UNLOCKED(real)(context, pointer);
  if (before.is_freed) return CL_INVALID_VALUE;
  note_freed_usm(&before.memory);
  quarantine(&before, release);
  return CL_SUCCESS;
}

static cl_int free_now(cl_context context, void *pointer) { return free_with(real_free, context, pointer); }

static cl_int free_blocking(cl_context context, void *pointer) {
  return free_with(real_blocking_free, context, pointer);
}

const struct extension usm_extensions[] = {
    {"clHostMemAllocINTEL", allocate_host, &real_allocate_host},
    {"clDeviceMemAllocINTEL", allocate_device, &real_allocate_device},
    {"clSharedMemAllocINTEL", allocate_shared, &real_allocate_shared},
    {"clMemFreeINTEL", free_now, &real_free},
    {"clMemBlockingFreeINTEL", free_blocking, &real_blocking_free},
    {0},
};
