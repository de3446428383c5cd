/* --compare: a launch runs as IR, and then as machine code from the same memory. The IR's results stay.

   The two may rightly differ wherever a compiler or a GPU has a choice. So before a difference is reported,
   the IR runs again and again with those choices varied, much more than any real one would. An element that
   stays put in all of these runs, or that moves far less than it differs, is miscompiled. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "host.h"
#include "journal.h"

enum {
  MOST_VARIED_RUNS = 32, /* a value on the edge between two results shows both, but for one time in 2^32 */
  TOLERANCE = 8,         /* times the furthest that an element has moved */
  PATIENCE = 200,        /* times as long as the IR took, before a rerun counts as endless */
  LEAST_SECONDS = 5,
  ROUNDS_PER_LOOK = 1 << 12, /* at the clock */
  SHOWN_BYTES = 16,
};

struct difference {
  const struct page *page;
  uint32_t at, size; /* of the element in its page */
  uint64_t spread;
};

struct comparison {
  struct command *command;
  void *const *buffers;
  struct journal journal;
  double seconds;        /* that a rerun may take */
  uint32_t trouble_site; /* in the machine code */
  struct difference *differences;
  size_t count;
};

static _Thread_local struct {
  double deadline;
  uint32_t rounds;
} watch;

/* This thread's own, so that a busy machine makes no run look endless. */
static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

void watch_clock(struct item *item) {
  if (!item->launch->command->is_rerun || ++watch.rounds % ROUNDS_PER_LOOK || cpu_seconds() < watch.deadline)
    return;
  if (item->group->worker) stop_polling(item);
  give_up("does not end");
}

static void note_variables(struct journal *journal, const struct code *code) {
  for (uint32_t i = 0; i < code->variable_count; i++) /* a store to a fixed place in one has no check */
    note_write(journal, code->variables[i], code->variable_sizes[i], code->variable_sizes[i] % 4 ? 1 : 4,
               NO_SITE);
}

/* Returns what went wrong, or null. */
static const char *rerun(struct comparison *comparison, const struct code *code, enum way way,
                         uint64_t seed) {
  const struct command *first = comparison->command;
  struct command own = *first;
  const char *fault = NULL;
  own.code = code, own.fault = &fault, own.is_rerun = true, own.trouble = NULL, own.trouble_site = NO_SITE,
  own.task = 0;
  own.check = CHECK_MEMORY, own.seed = seed;
  own.is_shuffled = own.runs_alone = way == WAY_VARIED;
  comparison->journal.way = way;
  note_variables(&comparison->journal, code);
  watch.deadline = cpu_seconds() + comparison->seconds;
  work(&own, comparison->buffers);
  comparison->trouble_site = way == WAY_BINARY ? own.trouble_site : comparison->trouble_site;
  return fault ?: own.trouble;
}

static uint64_t number_at(const char *bytes, uint32_t size) {
  uint64_t number = 0;
  return memcpy(&number, bytes, size), number;
}

static uint64_t distance(const struct difference *element, const char *bytes) {
  uint64_t own = number_at(element->page->after[WAY_IR] + element->at, element->size);
  uint64_t other = number_at(bytes + element->at, element->size);
  return own > other ? own - other : other - own;
}

static void find_differences(struct comparison *comparison) {
  for (const struct page *page = comparison->journal.newest; page; page = page->older) {
    if (!memcmp(page->after[WAY_IR], page->after[WAY_BINARY], PAGE_BYTES)) continue;
    for (uint32_t i = 0; i < PAGE_BYTES; i++) {
      if (page->after[WAY_IR][i] == page->after[WAY_BINARY][i]) continue;
      uint32_t size = page->marks[i].element_bytes, at = i - i % size;
      for (uint32_t n = at; n < at + size; n++) /* a misaligned element is taken byte by byte */
        if (!page->marks[n].element_bytes) at = i, size = 1;
      if (!(comparison->count & (comparison->count + 1)))
        comparison->differences =
            reallocate(comparison->differences, 2 * comparison->count + 1, sizeof(struct difference));
      comparison->differences[comparison->count++] = (struct difference){page, at, size, 0};
      i = at + size - 1;
    }
  }
}

/* Floats of one sign are in the order of their bits, so their type need not be known. */
static void excuse_what_has_moved(struct comparison *comparison) {
  struct difference *kept = comparison->differences, *end = kept + comparison->count;
  for (struct difference *each = kept; each < end; each++) {
    uint64_t moved = distance(each, each->page->start);
    each->spread = moved > each->spread ? moved : each->spread;
    bool is_open = each->spread >> 5 * each->size; /* it may be anything */
    if (!is_open && distance(each, each->page->after[WAY_BINARY]) > TOLERANCE * each->spread) *kept++ = *each;
  }
  comparison->count = kept - comparison->differences;
}

static char *place_of(const struct comparison *comparison, uint64_t address) {
  void *const *buffer = comparison->buffers;
  for (uint32_t i = 0; i < comparison->command->argument_count; i++) {
    const struct argument *argument = &comparison->command->arguments[i];
    uint64_t offset = may_be_buffer(argument->kind) ? address - (uintptr_t)*buffer++ : UINT64_MAX;
    if (argument->memory && offset < argument->size)
      return format("offset %" PRIu64 " of the buffer in argument %u", offset, i);
  }
  struct allocation found;
  return find_allocation(address, &found) && address - found.start < found.size
             ? usm_place(address)
             : format("%#" PRIx64, address);
}

static void report_differences(const struct comparison *comparison, const struct code *binary) {
  const struct difference *first = comparison->differences;
  for (const struct difference *each = first; each < comparison->differences + comparison->count; each++)
    if (each->page->start + each->at < first->page->start + first->at) first = each;
  const struct page *page = first->page;
  char shown[WAY_BINARY + 1][3 * SHOWN_BYTES + 1] = {0};
  for (uint32_t n = 0;
       n < SHOWN_BYTES && first->at + n < PAGE_BYTES && page->marks[first->at + n].element_bytes; n++)
    for (enum way way = WAY_IR; way <= WAY_BINARY; way++)
      sprintf(shown[way] + 3 * n, " %02x", (unsigned char)page->after[way][first->at + n]);
  struct mark mark = page->marks[first->at];
  const struct code *code = mark.way == WAY_IR ? comparison->command->code : binary;
  char *place = place_of(comparison, (uintptr_t)page->start + first->at);
  report_on_launch(
      comparison->command, code, mark.way == WAY_VARIED ? NO_SITE : mark.site, "miscompile",
      format("at %s, the machine code leaves%s where the IR leaves%s; %zu elements differ in all", place,
             shown[WAY_BINARY], shown[WAY_IR], comparison->count),
      format("\"binary\": \"%s\", \"ir\": \"%s\", \"elements\": %zu", shown[WAY_BINARY] + 1,
             shown[WAY_IR] + 1, comparison->count));
  free(place);
}

/* Returns why it could not be compared, if so. */
static const char *judge(struct comparison *comparison, struct outline *kernel, const struct code *binary) {
  struct command *command = comparison->command;
  const char *trouble = rerun(comparison, binary, WAY_BINARY, 0);
  undo_writes(&comparison->journal);
  find_differences(comparison);
  if (!trouble && !comparison->count) return NULL;
  struct refusal refusal;
  const struct code *varied = code_of(command->image, kernel, WAY_VARIED, &refusal);
  if (!varied) return refusal.message;
  for (uint64_t seed = 1; seed <= MOST_VARIED_RUNS && (trouble || comparison->count); seed++) {
    const char *own_trouble = rerun(comparison, varied, WAY_VARIED, seed);
    excuse_what_has_moved(comparison);
    undo_writes(&comparison->journal);
    if (own_trouble || comparison->journal.is_full)
      return "its course depends on rounding, on order or on undefined values";
  }
  if (trouble)
    report_on_launch(command, binary, comparison->trouble_site, "miscompile",
                     format("unlike its IR, the machine code %s", trouble), NULL);
  else if (comparison->count) report_differences(comparison, binary);
  else return count_launch(command->findings, "excused", command->name), NULL;
  kernel->has_differed = true;
  return NULL;
}

/* The same, but it runs the IR in any case. */
static const char *compare(struct command *command, void *const *buffers) {
  struct refusal refusal;
  const struct code *binary = code_of(command->image, command->outline, WAY_BINARY, &refusal);
  if (!binary) {
    work(command, buffers);
    if (!refusal.blames_back_end) return refusal.message;
    report_on_launch(command, command->code, NO_SITE, "miscompile", format("%s", refusal.message), NULL);
    return "it cannot be built";
  }
  struct comparison comparison = {.command = command, .buffers = buffers};
  command->journal = &comparison.journal, command->trouble = NULL;
  note_variables(command->journal, command->code);
  double start = cpu_seconds();
  work(command, buffers);
  comparison.seconds = LEAST_SECONDS + PATIENCE * (cpu_seconds() - start);
  const char *obstacle = command->trouble || *command->fault ? "its IR has errors"
                         : comparison.journal.is_full        ? "it writes more than 512 MiB"
                                                             : NULL;
  if (!obstacle) {
    undo_writes(&comparison.journal);
    obstacle = judge(&comparison, command->outline, binary);
    redo_writes(&comparison.journal, WAY_IR);
  }
  command->journal = NULL;
  close_journal(&comparison.journal);
  free(comparison.differences);
  return obstacle;
}

void work_and_compare(struct command *command, void *const *buffers) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* another launch must not see writes undone */
  const char *obstacle = command->outline->has_differed ? "an earlier launch has differed" : NULL;
  if (obstacle) work(command, buffers);
  else pthread_mutex_lock(&lock), obstacle = compare(command, buffers), pthread_mutex_unlock(&lock);
  if (obstacle) count_uncompared(command, obstacle);
  else count_launch(command->findings, "compared", command->name);
}
