/* The USM that each command touches, and the races between commands that nothing orders.

   A footprint may lack some accesses of a long launch, so it can miss a race but never invent one. */
#include "checks/host/tasks.h"

enum { MOST_SPANS = 1 << 13, MOST_READS = 1 << 15, RECENT = 64 }; /* for each thread of a launch */

struct group_footprint {
  uint32_t count, capacity, reads, recent[RECENT]; /* by site */
  struct span spans[];
};

static bool extends(struct span *span, const struct access *access) {
  uint64_t end = access->address + access->bytes;
  if (span->site_number != access->site || span->kind != access->kind || access->address > span->end ||
      end < span->start)
    return false;
  if (access->address < span->start) span->start = access->address;
  if (end > span->end) span->end = end;
  return true;
}

static struct group_footprint *with_room(struct group_footprint **place) {
  struct group_footprint *own = *place;
  if (own && own->count < own->capacity) return own;
  uint32_t capacity = own ? 2 * own->capacity : 16;
  *place = reallocate(own, 1, sizeof *own + capacity * sizeof *own->spans);
  if (!own) memset(*place, 0, sizeof *own);
  (*place)->capacity = capacity;
  return *place;
}

static __attribute__((noinline)) void note_lanes(struct item *item, struct message *message) {
  struct group_footprint **place = &checks_of(item)->footprint, *own = with_room(place);
  if (own->count >= MOST_SPANS ||
      (!is_writing(message->kind) && (own->reads += message->lanes) > MOST_READS)) {
    if (own->count >= MOST_SPANS || !message->extent->may_be_written)
      __atomic_store_n(&((struct extent *)message->extent)->is_noted, false, __ATOMIC_RELAXED);
    return;
  }
  FOR_EACH_LANE(access) {
    uint32_t *recent = &own->recent[access.site % RECENT];
    if (!is_usm(access.extent) || !clip(&access)) continue;
    if (*recent < own->count && extends(&own->spans[*recent], &access)) continue;
    *recent = own->count;
    own->spans[own->count++] =
        (struct span){access.address, access.address + access.bytes, NULL, access.site, access.kind};
    own = with_room(place);
  }
}

/* Most writes are a block that begins where the last one of their site ended. */
static bool appends(struct group_footprint *own, const struct message *message) {
  uint32_t recent = own->recent[message->site % RECENT];
  struct span *span = &own->spans[recent];
  uint64_t address = message->addresses[0];
  if (message->kind != ACCESS_WRITE || message->lanes > 1 || !message->enabled[0] || recent >= own->count ||
      span->site_number != message->site || span->kind != ACCESS_WRITE || span->end != address ||
      !is_usm(message->extent) || message->extent->is_freed ||
      !holds(message->extent, address, message->bytes))
    return false;
  span->end += message->bytes;
  return true;
}

void judge_footprint(struct item *item, struct message *message, const int64_t *) {
  const struct group_checks *group = item->group->observed;
  if (!group || !group->footprint || !appends(group->footprint, message)) note_lanes(item, message);
}

void collect_footprint(const struct launch *launch, struct group_footprint *part) {
  struct checks *checks = launch->checks;
  checks->spans = reallocate(checks->spans, checks->span_count + part->count, sizeof *part->spans);
  for (struct span *span = part->spans; span < part->spans + part->count; span++)
    span->site = site_of(launch->command->code, span->site_number),
    checks->spans[checks->span_count++] = *span;
  free(part);
}

void note_given_memory(const struct launch *launch) {
  HOLD(&timeline_lock);
  struct task *task = find_task(launch->command->task);
  if (task) task->kernel = launch->command->kernel->name;
  for (size_t i = 0, count = 0; task && i < launch->command->code->root_count && count < MOST_GIVEN; i++)
    if (is_usm(&launch->extents[FIRST_ARGUMENT_EXTENT + i]))
      task->given[count++] = launch->extents[FIRST_ARGUMENT_EXTENT + i].start;
}

static void report_unordered(const struct task *later, const struct span *own, const struct task *earlier,
                             const struct span *other) {
  struct finding finding = {
      .problem = PROBLEM_UNORDERED, .own = side_of(later, own), .other = side_of(earlier, other)};
  struct allocation found;
  if (!find_allocation(finding.address = own->start > other->start ? own->start : other->start, 0, &found))
    return;
  finding.memory = found.memory;
  record(process.findings, &finding, 0);
}

/* Goes through both in the order of their starts, and keeps the span of each kind that reaches furthest. */
static void compare(const struct task *later, const struct task *earlier) {
  const struct task *sides[] = {later, earlier};
  const struct span *furthest[2][ACCESS_KINDS] = {0};
  for (size_t done[2] = {0}; done[0] < later->span_count || done[1] < earlier->span_count;) {
    int side = done[0] == later->span_count ||
               (done[1] < earlier->span_count && earlier->spans[done[1]].start < later->spans[done[0]].start);
    const struct span *span = &sides[side]->spans[done[side]++], **own = &furthest[side][span->kind];
    for (enum access_kind kind = ACCESS_READ; kind < ACCESS_KINDS; kind++) {
      const struct span *other = furthest[!side][kind];
      if (other && other->end > span->start && CONFLICTS[span->kind][kind])
        return report_unordered(later, side ? other : span, earlier, side ? span : other);
    }
    if (!*own || span->end > (*own)->end) *own = span;
  }
}

void set_footprint(uint64_t serial, struct span *spans, size_t count) {
  if (count) qsort(spans, count, sizeof *spans, by_start);
  HOLD(&timeline_lock);
  struct task *task = find_task(serial);
  if (!task) return free(spans);
  free(task->spans);
  task->spans = spans, task->span_count = count;
  memset(task->given, 0, sizeof task->given);
  if (!(process.checks & CHECK_RACES)) return;
  plan_protections(task);
  FOR_EACH_TASK(other) {
    if (has_task(&task->unordered, other)) compare(task, other);
    else if (has_task(&other->unordered, task)) compare(other, task);
  }
}

/* A launch that has a pointer need not use it, so that alone is a warning. */
static struct finding find_user(const struct memory *memory) {
  struct finding found = {0};
  HOLD(&timeline_lock);
  drop_protections(memory);
  FOR_EACH_TASK(task) {
    for (size_t i = 0; task->is_open && i < task->span_count; i++)
      if (overlaps(memory, task->spans[i].start, task->spans[i].end))
        return RECORD(FREED_EARLY, .other = side_of(task, &task->spans[i]));
    for (size_t i = 0; task->is_open && i < MOST_GIVEN; i++)
      if (task->given[i] == memory->start)
        found = RECORD(FREED_WHILE_GIVEN, .is_warning = true, .text = task->kernel);
  }
  return found;
}

void note_freed_usm(const struct memory *memory) {
  struct finding finding = find_user(memory);
  if (!finding.problem) return;
  finding.own.site = host_site(), finding.memory = *memory;
  record(process.findings, &finding, 0);
}
