/* A stack as text: a line for each frame, with its offset and its file. host_sites.py finds the user's line.
 */
#include <execinfo.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

#include "base/findings.h"

enum { MOST_FRAMES = 40 };

struct frame {
  uintptr_t address;
  const char *file;
};

static int place_in(struct dl_phdr_info *library, size_t, void *argument) {
  struct frame *frame = argument;
  for (const ElfW(Phdr) *part = library->dlpi_phdr; part < library->dlpi_phdr + library->dlpi_phnum; part++)
    if (part->p_type == PT_LOAD && frame->address - library->dlpi_addr - part->p_vaddr < part->p_memsz)
      return *frame = (struct frame){frame->address - library->dlpi_addr, library->dlpi_name}, true;
  return false;
}

bool is_in_library(const void *code) {
  return dl_iterate_phdr(place_in, &(struct frame){(uintptr_t)code, NULL});
}

static char program[STACK_TEXT_BYTES / 4];
static __attribute__((constructor)) void prepare(void) {
  readlink("/proc/self/exe", program, sizeof program - 1);
}

const char *describe_stack(char text[STACK_TEXT_BYTES]) {
  void *frames[MOST_FRAMES];
  const char *last_file = NULL;
  bool was_interrupted = false;
  int count = backtrace(frames, MOST_FRAMES), size = 0;
  for (int i = 0; i < count && size < STACK_TEXT_BYTES; i++) {
    /* A frame holds where its call returns to, but the one below a signal's the instruction itself. */
    struct frame frame = {(uintptr_t)frames[i] - !was_interrupted, NULL};
    if (!dl_iterate_phdr(place_in, &frame)) continue;
    was_interrupted = !memcmp(frames[i], "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9); /* the call of sigreturn */
    const char *file = frame.file == last_file ? "" : *frame.file ? frame.file : program;
    size += snprintf(text + size, STACK_TEXT_BYTES - size, "%lx %s\n", frame.address, file);
    last_file = frame.file;
  }
  return text;
}
