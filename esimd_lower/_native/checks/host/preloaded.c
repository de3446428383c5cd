/* Under --check the layer is also preloaded, to see two things that never reach OpenCL: the freeing of host
   memory, and the range of an accessor. */
#include <dlfcn.h>
#include <execinfo.h>
#include <malloc.h>

#include "checks/host/host.h"

#if !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)
/* A block that a copy may still touch is kept, since that would spoil the heap. */
ESIMD_EXPORT void free(void *memory) {
  static void (*_Atomic real)(void *);
  static _Thread_local volatile bool is_looking;
  if (!real && !is_looking) is_looking = true, real = dlsym(RTLD_NEXT, "free"), is_looking = false;
  if (memory && borrowing_tasks && !holds_lock() &&
      is_borrowed((uintptr_t)memory, malloc_usable_size(memory)))
    return;
  if (real) real(memory);
}
#endif

#define ASSOCIATE                                                                                            \
  "_ZN4sycl3_V16detail20associateWithHandlerERNS0_7handlerEPNS1_16AccessorBaseHostENS0_6access6targetE"
#define REQUIRE                                                                                              \
  "_ZN4sycl3_V17handler20associateWithHandlerEPNS0_6detail16AccessorBaseHostENS0_6access6targetE"
#define FINALIZE "_ZN4sycl3_V17handler8finalizeEv"
#define OF_ACCESSOR(name) "_ZN4sycl3_V16detail16AccessorBaseHost" name "Ev"

enum { MOST_ACCESSORS = 64, MOST_FRAMES = 48 };

/* Those that this thread has made since its last launch. */
static _Thread_local struct {
  size_t count;
  bool has_part; /* of a buffer */
  struct range {
    uint64_t buffer_size, start, end;
  } ranges[MOST_ACCESSORS];
} made;

static void note_accessor(void *library, void *accessor) {
  const size_t *(*get_offset)(void *) = dlsym(library, OF_ACCESSOR("9getOffset"));
  const size_t *(*get_range)(void *) = dlsym(library, OF_ACCESSOR("14getAccessRange"));
  const size_t *(*get_shape)(void *) = dlsym(library, OF_ACCESSOR("14getMemoryRange"));
  unsigned (*get_element_size)(void *) =
      dlsym(library, "_ZNK4sycl3_V16detail16AccessorBaseHost11getElemSizeEv");
  if (!get_offset || !get_range || !get_shape || !get_element_size || made.count++ >= MOST_ACCESSORS) return;
  const size_t *offset = get_offset(accessor), *range = get_range(accessor), *shape = get_shape(accessor);
  uint64_t size = get_element_size(accessor), first = 0, last = 0, whole = size;
  for (int d = 0; d < 3; d++)
    first = first * shape[d] + offset[d], last = last * shape[d] + offset[d] + range[d] - 1,
    whole *= shape[d];
  made.ranges[made.count - 1] = (struct range){whole, first * size, (last + 1) * size};
  made.has_part |= first || (last + 1) * size < whole;
}

/* The runtime may have been loaded for one library alone, so it is looked for from the caller. */
static void pass_on(const char *symbol, void *code, void *handler, void *accessor, int target) {
  Dl_info caller;
  void *library = RTLD_NEXT;
  if (!dlsym(library, symbol) && dladdr(code, &caller))
    library = dlopen(caller.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  void (*real)(void *, void *, int) = dlsym(library, symbol);
  if (!real) die(format(FAILURE_NO_SYMBOL, symbol));
  note_accessor(library, accessor);
  real(handler, accessor, target);
}

ESIMD_EXPORT void associate(void *handler, void *accessor, int target) __asm__(ASSOCIATE);
ESIMD_EXPORT void require(void *handler, void *placeholder, int target) __asm__(REQUIRE);

void associate(void *handler, void *accessor, int target) {
  pass_on(ASSOCIATE, __builtin_return_address(0), handler, accessor, target);
}

void require(void *handler, void *placeholder, int target) {
  pass_on(REQUIRE, __builtin_return_address(0), handler, placeholder, target);
}

/* Otherwise SYCL has held the launch back, and the accessors that were made last are those of another. */
static bool is_submitting(void) {
  void *frames[MOST_FRAMES];
  Dl_info place;
  for (int i = 0, count = backtrace(frames, MOST_FRAMES); i < count; i++)
    if (dladdr(frames[i], &place) && place.dli_sname && !strcmp(place.dli_sname, FINALIZE)) return true;
  return false;
}

/* Only its size tells which buffer an accessor is of. So all that fit count. */
void take_accessor_ranges(struct argument *arguments, size_t count) {
  if (!count || !made.has_part || made.count > MOST_ACCESSORS || !is_submitting()) count = 0;
  for (struct argument *buffer = arguments; count--; buffer++)
    for (const struct range *range = made.ranges; buffer->memory && range < made.ranges + made.count;
         range++) {
      if (range->buffer_size != buffer->size) continue;
      if (!buffer->range_end || range->start < buffer->range_start) buffer->range_start = range->start;
      if (range->end > buffer->range_end) buffer->range_end = range->end;
    }
  made.count = 0, made.has_part = false;
}
