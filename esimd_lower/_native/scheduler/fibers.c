/* Stacks, and switching between them. `swapcontext` would make a system call each time. */
#include <sys/mman.h>

#include "scheduler/scheduler.h"

enum {
  STACK_BYTES = 8 << 20, /* untouched pages are free */
  GUARD_BYTES = 1 << 16,
  MOST_GUARDED = 20000, /* a guard splits a mapping, and Linux allows a process 65,530 of those */
  SAVED_REGISTERS = 6,
};

/* Saves what the calling convention asks a function to keep. A new fiber starts with its function in r12. */
void switch_stacks(void **from, void *to), enter_fiber(void);
__asm__(".pushsection .text\n"
        "switch_stacks:\n"
        "  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "  mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "  ret\n"
        "enter_fiber:\n"
        "  .cfi_startproc; .cfi_undefined rip\n"
        "  mov %r13, %rdi; call *%r12; ud2\n"
        "  .cfi_endproc\n"
        ".popsection");

/* Present only under a sanitizer, which must know of the switches. */
#define WEAK __attribute__((weak, visibility("default")))
WEAK void *__tsan_create_fiber(unsigned), *__tsan_get_current_fiber(void);
WEAK void __tsan_destroy_fiber(void *), __tsan_switch_to_fiber(void *, unsigned);
WEAK void __asan_unpoison_memory_region(const void *, size_t);

static struct lock lock;
static char *spares; /* each stack ends with a pointer to the next */

static char **link_of(char *stack) { return (char **)(stack + STACK_BYTES) - 1; }

static char *take_stack(void) {
  static unsigned count;
  HOLD(&lock);
  char *stack = spares;
  if (stack) {
    spares = *link_of(stack);
  } else {
    stack =
        mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED) die(FAILURE_NO_STACK);
    madvise(stack, STACK_BYTES, MADV_NOHUGEPAGE);
    if (count++ < MOST_GUARDED) mprotect(stack, GUARD_BYTES, PROT_NONE);
  }
  return stack;
}

void start_fiber(struct fiber *fiber, void (*function)(void *), void *argument) {
  if (!fiber->stack) fiber->stack = take_stack();
  if (__asan_unpoison_memory_region)
    __asan_unpoison_memory_region(link_of(fiber->stack) - (1 << 14), 8 << 14);
  if (fiber->sanitizer) __tsan_destroy_fiber(fiber->sanitizer);
  if (__tsan_create_fiber) fiber->sanitizer = __tsan_create_fiber(0);
  /* Stacks that all ended at a multiple of a page would compete for the same few lines of the cache. */
  size_t stagger = 64 + (uintptr_t)fiber->stack / STACK_BYTES % 64 * 576;
  void **frame = (void **)(fiber->stack + STACK_BYTES - stagger) - (SAVED_REGISTERS + 1);
  memcpy(frame, (void *[]){NULL, NULL, argument, function, NULL, NULL, enter_fiber},
         8 * (SAVED_REGISTERS + 1));
  fiber->stack_pointer = frame;
}

void switch_fiber(struct fiber *from, struct fiber *to) {
  if (__tsan_switch_to_fiber)
    from->sanitizer = __tsan_get_current_fiber(), __tsan_switch_to_fiber(to->sanitizer, 0);
  switch_stacks(&from->stack_pointer, to->stack_pointer);
}

void release_fiber(struct fiber *fiber) {
  if (fiber->sanitizer) __tsan_destroy_fiber(fiber->sanitizer);
  if (!fiber->stack) return;
  HOLD(&lock);
  *link_of(fiber->stack) = spares;
  spares = fiber->stack;
}
