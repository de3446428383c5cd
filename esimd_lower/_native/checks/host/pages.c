/* While no command runs, pages that the host must not touch are protected: device USM, and the USM of
   commands that it has not waited for. The first access to each is then reported, and goes ahead.

   A page is protected only if no byte on it may be touched. So a right program never meets a fault, which
   would make a system call fail, or reach its own handler. */
#include <sys/mman.h>

#include "checks/host/tasks.h"

/* These bound the time that opening and closing takes, which is spent at each wait. */
enum { MOST_GUARDED = 64, MOST_GUARDED_BYTES = 1 << 20, MOST_PENDING = 64, OPEN = PROT_READ | PROT_WRITE };

/* The newest device allocations, and then the memory of commands. The handler reads this without the lock. */
static struct protection table[MOST_GUARDED + MOST_PENDING], *const pending = table + MOST_GUARDED;
static size_t pending_count;
static bool is_closed, is_ending;
static _Atomic uint64_t openings;

static uint64_t round_up(uint64_t address) { return (address + PAGE_BYTES - 1) & -(uint64_t)PAGE_BYTES; }

static void protect(const struct protection *pages, int access) {
  if (pages->end) mprotect((void *)pages->start, pages->end - pages->start, access);
}

static void lift(struct protection *pages) { protect(pages, OPEN), openings++, pages->end = 0; }

void open_pages(void) {
  while (pending_count) lift(&pending[--pending_count]);
  for (size_t i = 0; is_closed && i < MOST_GUARDED; i++) protect(&table[i], OPEN);
  is_closed = false;
}

static void open_for_good(void) {
  HOLD(&timeline_lock);
  is_ending = true;
  open_pages();
}

static bool excuse(uint64_t address, bool writes) {
  static _Thread_local uint64_t seen;
  for (const struct protection *pages = table + LENGTH(table); pages-- > table;) {
    if (address < pages->start || address >= pages->end || (pages->access && !writes)) continue;
    char stack[STACK_TEXT_BYTES];
    record_from_handler(&(struct finding){
        .problem = pages->user.size ? PROBLEM_EARLY_ACCESS : PROBLEM_DEVICE_MEMORY,
        .own = {.site = describe_stack(stack), .access = writes ? ACCESS_WRITE : ACCESS_READ},
        .other = pages->user,
        .memory = pages->memory,
        .address = address});
    return protect(pages, OPEN), true;
  }
  return seen != openings && (seen = openings); /* another thread may just have opened it, so try once more */
}

void close_pages(void) {
  while (pending_count) lift(&pending[--pending_count]);
  catch_crashes();
  if (is_ending || !catches_crashes()) return;
  if (!excuse_fault) excuse_fault = excuse, atexit(open_for_good);
  for (size_t i = 0; !is_closed && i < MOST_GUARDED; i++) protect(&table[i], PROT_NONE);
  is_closed = true;
  for (int access = PROT_READ; access >= PROT_NONE; access--)
    FOR_EACH_TASK(task) for (size_t i = 0; task->is_open && i < MOST_PROTECTIONS; i++) {
      const struct protection *pages = &task->protections[i];
      if (pages->end && pages->access == access && pending_count < MOST_PENDING)
        protect(pages, access), pending[pending_count++] = *pages;
    }
}

void guard_device_memory(const struct memory *memory) {
  static size_t count;
  HOLD(&timeline_lock);
  struct protection *slot = &table[count++ % MOST_GUARDED];
  lift(slot);
  uint64_t size = memory->size < MOST_GUARDED_BYTES ? memory->size : MOST_GUARDED_BYTES;
  *slot = (struct protection){memory->start, round_up(memory->start + size), PROT_NONE, .memory = *memory};
  if (is_closed) protect(slot, PROT_NONE);
  else settle();
}

void drop_protections(const struct memory *memory) {
  for (struct protection *pages = table; pages < table + LENGTH(table); pages++)
    if (pages->end && pages->memory.start == memory->start) lift(pages);
  FOR_EACH_TASK(task)
  for (size_t i = 0; task->is_open && i < MOST_PROTECTIONS; i++)
    if (task->protections[i].memory.start == memory->start) task->protections[i].end = 0;
}

void open_to_host(uint64_t start) {
  HOLD(&timeline_lock);
  drop_protections(&(struct memory){.start = start});
}

/* Nobody may touch what follows an allocation on its last page either. Atomics are meant to be shared. */
void plan_protections(struct task *task) {
  struct protection *next = memset(task->protections, 0, sizeof task->protections);
  for (int kind = ACCESS_WRITE; kind >= ACCESS_READ; kind--)
    for (const struct span *span = task->spans, *end = span + task->span_count; span < end;) {
      struct span run = *span++;
      struct allocation found;
      if ((int)run.kind != kind) continue;
      for (; span < end && span->start <= run.end; span++)
        if (span->kind == run.kind && span->end > run.end) run.end = span->end;
      if (next == task->protections + MOST_PROTECTIONS || !find_allocation(run.start, 0, &found)) continue;
      if (!found.has_own_pages || found.is_freed || found.memory.kind == MEMORY_DEVICE) continue;
      uint64_t last = run.end == found.memory.start + found.memory.size ? round_up(run.end)
                                                                        : run.end - run.end % PAGE_BYTES;
      if (round_up(run.start) < last)
        *next++ = (struct protection){round_up(run.start), last, kind == ACCESS_WRITE ? PROT_NONE : PROT_READ,
                                      found.memory, side_of(task, &run)};
    }
}
