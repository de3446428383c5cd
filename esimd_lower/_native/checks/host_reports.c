/* Findings about what the host does. host_sites.py turns their stack frames into a line. */
#include <dlfcn.h>
#include <execinfo.h>
#include <inttypes.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#include "host.h"

enum { MOST_FRAMES = 48, MOST_LISTED = 8 };

bool is_library(const char *path, const char *name) { return !strncmp(basename(path), name, strlen(name)); }

static bool is_system(const char *path) {
  static const char *const NAMES[] = {
      "libc.so",         "libstdc++.so",   "libsycl.so",   "libsycl-preview.so",
      "libur_loader.so", "libur_adapter_", "libOpenCL.so", "libesimd-layer"};
  for (size_t i = 0; i < LENGTH(NAMES); i++)
    if (is_library(path, NAMES[i])) return true;
  return false;
}

char *host_site(void) {
  static char program[4096];
  if (!*program && readlink("/proc/self/exe", program, sizeof program - 1) < 0) *program = '?';
  void *frames[MOST_FRAMES];
  char *listed = format("%s", "");
  bool was_interrupted = false;
  for (int i = 0, count = backtrace(frames, MOST_FRAMES), kept = 0; i < count && kept < MOST_LISTED; i++) {
    struct link_map *library;
    if (!dladdr1(frames[i], &(Dl_info){0}, (void **)&library, RTLD_DL_LINKMAP)) continue;
    /* A frame holds where its call returns to, but the one below a signal's the instruction itself. */
    uintptr_t offset = (uintptr_t)frames[i] - library->l_addr - !was_interrupted;
    was_interrupted = !memcmp(frames[i], "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9); /* the call of sigreturn */
    if (is_system(library->l_name)) continue;
    char *path = json_string(*library->l_name ? library->l_name : program), *before = listed;
    listed = format("%s%s[%s, %" PRIuPTR "]", before, kept++ ? ", " : "", path, offset);
    free(before), free(path);
  }
  char *site = format("{\"frames\": [%s]}", listed);
  free(listed);
  return site;
}

char *usm_place(uint64_t address) {
  struct allocation found = {.kind = ""};
  find_allocation(address, &found);
  if (found.name) return format("offset %" PRId64 " of a tensor of %s", address - found.start, found.name);
  return format("offset %" PRId64 " of a %s USM allocation of %" PRIu64 " bytes at %#" PRIx64,
                address - found.start, found.kind, found.size, found.start);
}

void report_on_host(const char *kind, char *site, char *message, char *details) {
  report_outside_launch(kind, "", site, 0, message, details);
  free(site);
}
