/* Every USM allocation and tensor. Freed USM stays until its memory is handed out again. */
#include <pthread.h>
#include <string.h>

#include "opencl.h"

enum { PADDING_BYTES = 512 }; /* the longest block message */

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static struct table {
  struct allocation *rows; /* sorted by address, and without overlap */
  size_t count;
} usm, tensors;

static size_t first_ending_after(const struct table *table, uint64_t address) {
  size_t low = 0, high = table->count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (table->rows[middle].start + table->rows[middle].size > address) high = middle;
    else low = middle + 1;
  }
  return low;
}

/* Zero inside it. */
static uint64_t distance(const struct allocation *allocation, uint64_t address) {
  if (!allocation) return UINT64_MAX;
  if (address < allocation->start) return allocation->start - address;
  return address - allocation->start < allocation->size ? 0
                                                        : address - allocation->start - allocation->size + 1;
}

static const struct allocation *nearest(const struct table *table, uint64_t address) {
  size_t index = first_ending_after(table, address);
  const struct allocation *above = index < table->count ? &table->rows[index] : NULL;
  const struct allocation *below = index > 0 ? &table->rows[index - 1] : NULL;
  return distance(above, address) < distance(below, address) || !below ? above : below;
}

/* A tensor may borrow live USM, or have been given the memory of USM that was freed. */
bool find_allocation(uint64_t address, struct allocation *found) {
  pthread_rwlock_rdlock(&lock);
  const struct allocation *best = nearest(&usm, address), *tensor = nearest(&tensors, address);
  uint64_t to_usm = distance(best, address), to_tensor = distance(tensor, address);
  if (tensor && (!best || to_tensor < to_usm || (to_tensor == to_usm && best->freed))) best = tensor;
  if (best) *found = *best;
  pthread_rwlock_unlock(&lock);
  return best;
}

static void remember(struct allocation new) {
  pthread_rwlock_wrlock(&lock);
  size_t first = first_ending_after(&usm, new.start), end = first;
  while (end < usm.count && usm.rows[end].start < new.start + new.size) end++;
  usm.rows = reallocate(usm.rows, usm.count + 1, sizeof *usm.rows);
  memmove(usm.rows + first + 1, usm.rows + end, (usm.count - end) * sizeof *usm.rows);
  usm.count = usm.count + 1 - (end - first);
  usm.rows[first] = new;
  pthread_rwlock_unlock(&lock);
}

void replace_tensors(struct allocation *sorted, size_t count) {
  pthread_rwlock_wrlock(&lock);
  free(tensors.rows);
  tensors = (struct table){sorted, count};
  pthread_rwlock_unlock(&lock);
}

/* Returns the allocation as it was before; its size is zero if `pointer` starts none. */
static struct allocation mark_freed(void *pointer) {
  struct allocation before = {0};
  pthread_rwlock_wrlock(&lock);
  size_t index = first_ending_after(&usm, (uintptr_t)pointer);
  if (index < usm.count && usm.rows[index].start == (uintptr_t)pointer) {
    before = usm.rows[index];
    usm.rows[index].freed = true;
  }
  pthread_rwlock_unlock(&lock);
  return before;
}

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
static void *allocate_usm(const char *kind, cl_context context, cl_device_id device,
                          const cl_mem_properties_intel *properties, size_t size, cl_uint alignment,
                          cl_int *error) {
  uint32_t check = size && size < SIZE_MAX / 2 ? settings.target.check : CHECK_NOTHING;
  struct allocation new = {.size = size, .kind = kind, .context = context};
  new.has_own_pages = check && (is_device_usm(&new) || check & CHECK_RACES);
  size_t padded = !check ? size : size + PADDING_BYTES + (new.has_own_pages ? 2 * PAGE_BYTES : 0);
  alignment = at_least_gpu(alignment);
  char *whole = *kind == 'h' ? real_allocate_host(context, properties, padded, alignment, error)
                             : (is_device_usm(&new) ? real_allocate_device : real_allocate_shared)(
                                   context, device, properties, padded, alignment, error);
  if (!whole || !check) return whole;
  new.whole = whole;
  new.start = (uintptr_t)whole + (new.has_own_pages ? -(uintptr_t)whole % PAGE_BYTES : 0);
  memset((char *)new.start + size, 0, PADDING_BYTES);
  next.clRetainContext(context);
  remember(new);
  if (check & CHECK_UNINIT && is_device_usm(&new)) mark_shadow(NULL, new.start, size, NEVER_WRITTEN);
  if (is_device_usm(&new)) guard_device_memory(new.start, size);
  return (void *)new.start;
}

static void *allocate_host(cl_context context, const cl_mem_properties_intel *properties, size_t size,
                           cl_uint alignment, cl_int *error) {
  return allocate_usm("host", context, NULL, properties, size, alignment, error);
}

static void *allocate_device(cl_context context, cl_device_id device,
                             const cl_mem_properties_intel *properties, size_t size, cl_uint alignment,
                             cl_int *error) {
  return allocate_usm("device", context, device, properties, size, alignment, error);
}

static void *allocate_shared(cl_context context, cl_device_id device,
                             const cl_mem_properties_intel *properties, size_t size, cl_uint alignment,
                             cl_int *error) {
  return allocate_usm("shared", context, device, properties, size, alignment, error);
}

static void release(const struct allocation *old) {
  if (settings.target.check & CHECK_UNINIT && is_device_usm(old)) mark_shadow(NULL, old->start, old->size, 0);
  (real_blocking_free ?: real_free)(old->context, old->whole);
  next.clReleaseContext(old->context);
}

/* A blocking free would wait for every command. */
static cl_int free_with(clMemFreeINTEL_fn real, cl_context context, void *pointer) {
  struct allocation before = mark_freed(pointer);
  if (!before.size) return real(context, pointer);
  if (before.freed) return CL_INVALID_VALUE;
  stop_guarding(before.start);
  forget_slices(before.start, before.size);
  note_wait(NULL, NULL);
  checks_quarantine(&before, release);
  return CL_SUCCESS;
}

static cl_int free_now(cl_context context, void *pointer) { return free_with(real_free, context, pointer); }

static cl_int free_blocking(cl_context context, void *pointer) {
  return free_with(real_blocking_free, context, pointer);
}

const struct extension allocation_extensions[] = {
    {"clHostMemAllocINTEL", allocate_host, &real_allocate_host},
    {"clDeviceMemAllocINTEL", allocate_device, &real_allocate_device},
    {"clSharedMemAllocINTEL", allocate_shared, &real_allocate_shared},
    {"clMemFreeINTEL", free_now, &real_free},
    {"clMemBlockingFreeINTEL", free_blocking, &real_blocking_free},
    {0},
};
