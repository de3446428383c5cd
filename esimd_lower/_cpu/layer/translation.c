/* Reads what description.py wrote: numbers of 32 bits, and strings of a length, the bytes and a zero. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "opencl.h"

static char *take(struct bytes *rest, size_t size) {
  if (size > rest->size) die("a translation is cut off");
  char *taken = rest->data;
  *rest = (struct bytes){taken + size, rest->size - size};
  return taken;
}

static uint32_t read_number(struct bytes *rest) {
  uint32_t number;
  memcpy(&number, take(rest, sizeof number), sizeof number);
  return number;
}

static struct bytes read_string(struct bytes *rest) {
  size_t size = read_number(rest);
  return (struct bytes){take(rest, size + 1), size};
}

static void read_kernels(struct translation *translation, struct bytes *rest) {
  translation->kernel_count = read_number(rest);
  translation->kernels = allocate(translation->kernel_count, sizeof *translation->kernels);
  for (uint32_t i = 0; i < translation->kernel_count; i++) {
    struct kernel_description *kernel = &translation->kernels[i];
    kernel->symbol = read_string(rest).data;
    kernel->name = read_string(rest).data;
    kernel->refusal = read_string(rest).data;
    kernel->parameter_kinds = read_string(rest).data;
    kernel->slm_size = read_number(rest);
    kernel->may_merge_groups = read_number(rest);
  }
}

static void read_sites(struct translation *translation, struct bytes *rest) {
  translation->site_count = read_number(rest);
  translation->sites = allocate(translation->site_count, sizeof *translation->sites);
  for (uint32_t i = 0; i < translation->site_count; i++) translation->sites[i] = read_string(rest).data;
}

static void bind_host_functions(struct translation *translation, struct bytes *rest) {
  Dl_info this_library;
  void *library =
      dladdr(&next, &this_library) ? dlopen(this_library.dli_fname, RTLD_NOW | RTLD_NOLOAD) : NULL;
  if (!library) die("the OpenCL layer cannot find itself");
  uint32_t count = read_number(rest);
  translation->host_functions = allocate(count, sizeof(void *));
  for (uint32_t i = 0; i < count; i++)
    if (!(translation->host_functions[i] = dlsym(library, read_string(rest).data))) die(dlerror());
  dlclose(library);
}

struct translation *read_translation(struct bytes stored) {
  static _Atomic uint64_t serials;
  struct translation *translation = allocate(1, sizeof *translation);
  translation->references = 1;
  translation->serial = ++serials;
  struct bytes rest = translation->stored = copy_bytes(stored.data, stored.size);
  translation->error = read_string(&rest).data;
  read_kernels(translation, &rest);
  read_sites(translation, &rest);
  bind_host_functions(translation, &rest);
  translation->bitcode = read_string(&rest);
  return translation;
}

struct translation *failed_translation(const char *error) {
  struct translation *translation = allocate(1, sizeof *translation);
  translation->references = 1;
  translation->error = translation->stored.data = format("%s", error);
  return translation;
}

struct translation *retain_translation(struct translation *translation) {
  translation->references++;
  return translation;
}

void release_translation(struct translation *translation) {
  if (!translation || --translation->references) return;
  free(translation->stored.data);
  free(translation->kernels);
  free(translation->sites);
  free(translation->host_functions);
  free(translation);
}
