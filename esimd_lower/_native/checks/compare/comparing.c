/* --compare: a launch runs as IR, and then as machine code from the same memory. The IR's results stay.

   The two may rightly differ wherever a compiler or a GPU has a choice. So before a difference is reported,
   the IR runs again and again with those choices varied, much more than any real one would. An element that
   stays put in all of these runs, or that moves far less than it differs, is miscompiled. */
#include <time.h>

#include "checks/checks.h"
#include "checks/compare/journal.h"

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
  double seconds; /* that a rerun may take */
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
  give_up(FAILURE_ENDLESS);
}

static void note_variables(struct journal *journal, const struct code *code) {
  for (uint32_t i = 0; i < code->variable_count; i++) /* a store to a fixed place in one has no check */
    note_write(journal, code->variables[i], code->variable_sizes[i], code->variable_sizes[i] % 4 ? 1 : 4,
               NO_SITE);
}

/* Returns its first error, if it has any. */
static struct finding rerun(struct comparison *comparison, const struct code *code, enum way way,
                            uint64_t seed) {
  struct command own = *comparison->command;
  struct finding error = {0};
  const char *failure = NULL;
  own.code = code, own.failure = &failure, own.first_error = &error, own.is_rerun = true, own.task = 0,
  own.form.seed = seed;
  own.is_shuffled = own.runs_alone = way == WAY_VARIED;
  own.arguments = duplicate(own.arguments, own.kernel->facts.argument_count * sizeof *own.arguments);
  own.form.slm_size = lay_out_slm(&own); /* the scalar back end adds its own, for group operations */
  observe(&own, CHECK_MEMORY);
  comparison->journal.way = way;
  note_variables(&comparison->journal, code);
  watch.deadline = cpu_seconds() + comparison->seconds;
  work(&own, comparison->buffers), free(own.arguments);
  return failure ? RECORD(FAILURE, .text = failure) : error;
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

static struct memory memory_at(const struct comparison *comparison, uint64_t address) {
  void *const *buffer = comparison->buffers;
  for (uint32_t i = 0; i < comparison->command->kernel->facts.argument_count; i++) {
    const struct argument *argument = &comparison->command->arguments[i];
    uint64_t start = may_be_buffer(argument->kind) ? (uintptr_t)*buffer++ : 0;
    if (start && argument->memory && address - start < argument->size)
      return (struct memory){start, argument->size, .kind = MEMORY_BUFFER, .argument = i};
  }
  struct allocation found = {0};
  return find_allocation(address, 0, &found), found.memory;
}

static struct finding first_difference(const struct comparison *comparison, const struct code *binary) {
  const struct difference *first = comparison->differences;
  for (const struct difference *each = first; each < comparison->differences + comparison->count; each++)
    if (each->page->start + each->at < first->page->start + first->at) first = each;
  const struct page *page = first->page;
  uint32_t at = first->at, shown = 0;
  while (shown < SHOWN_BYTES && at + shown < PAGE_BYTES && page->marks[at + shown].element_bytes) shown++;
  struct finding finding = FINDING(DIFFERS, .elements = comparison->count, .shown = shown);
  memcpy(&finding.DIFFERS.binary, page->after[WAY_BINARY] + at, shown);
  memcpy(&finding.DIFFERS.ir, page->after[WAY_IR] + at, shown);
  struct mark mark = page->marks[at];
  if (mark.way != WAY_VARIED)
    finding.own.site = site_of(mark.way == WAY_IR ? comparison->command->code : binary, mark.site);
  finding.memory = memory_at(comparison, finding.address = (uintptr_t)page->start + at);
  return finding;
}

/* Returns what there is to say of the launch. */
static struct finding judge(struct comparison *comparison, const struct code *binary) {
  struct command *command = comparison->command;
  struct finding error = rerun(comparison, binary, WAY_BINARY, 0);
  undo_writes(&comparison->journal);
  find_differences(comparison);
  if (!error.problem && !comparison->count) return FINDING(COMPARED);
  const struct translation *varied = translation_of(command->kernel, WAY_VARIED);
  if (*varied->error) return RECORD(UNCOMPARED, .text = varied->reason);
  for (uint64_t seed = 1; seed <= MOST_VARIED_RUNS && (error.problem || comparison->count); seed++) {
    bool has_error = rerun(comparison, &varied->code, WAY_VARIED, seed).problem;
    excuse_what_has_moved(comparison);
    undo_writes(&comparison->journal);
    if (has_error || comparison->journal.is_full) return FINDING(UNCOMPARED_VARYING);
  }
  command->kernel->has_differed = error.problem || comparison->count;
  char *words = error.problem ? worded(error) : NULL;
  report_on_launch(command, words ? RECORD(FAILS_AS_BINARY, .own.site = error.own.site, .text = words)
                            : comparison->count ? first_difference(comparison, binary)
                                                : FINDING(EXCUSED));
  return free(words), FINDING(COMPARED);
}

static struct finding compare(struct command *command, void *const *buffers, const struct code *binary) {
  static struct lock lock = {.rank = RANK_COMPARISON}; /* another launch must not see writes undone */
  HOLD(&lock);
  struct comparison comparison = {.command = command, .buffers = buffers};
  struct finding error = {0}, remark;
  command->journal = &comparison.journal, command->first_error = &error;
  observe(command, command->checks);
  note_variables(command->journal, command->code);
  double start = cpu_seconds();
  work(command, buffers);
  comparison.seconds = LEAST_SECONDS + PATIENCE * (cpu_seconds() - start);
  if (error.problem || *command->failure) remark = FINDING(UNCOMPARED_WITH_ERRORS);
  else if (comparison.journal.is_full) remark = FINDING(UNCOMPARED_TOO_LARGE);
  else
    undo_writes(&comparison.journal), remark = judge(&comparison, binary), redo_writes(&comparison.journal);
  command->journal = NULL, command->first_error = NULL;
  close_journal(&comparison.journal);
  free(comparison.differences);
  return remark;
}

void work_and_compare(struct command *command, void *const *buffers) {
  const struct translation *binary = translation_of(command->kernel, WAY_BINARY);
  if (!*binary->error && !command->kernel->has_differed)
    return report_on_launch(command, compare(command, buffers, &binary->code));
  work(command, buffers);
  struct finding remark = {.problem = PROBLEM_UNCOMPARED, .text = binary->reason};
  if (binary->blames_back_end) report_on_launch(command, RECORD(NO_BINARY, .text = binary->reason));
  report_on_launch(command, binary->blames_back_end ? FINDING(UNCOMPARED_UNBUILT)
                            : *binary->error        ? remark
                                                    : FINDING(UNCOMPARED_AGAIN));
}
