/* The USM that each command touches, and the races between commands that nothing orders.

   A footprint may lack some accesses of a long launch, so it can miss a race but never invent one. */
#include <inttypes.h>
#include <string.h>

#include "host.h"

enum { MOST_SPANS = 1 << 13, MOST_READS = 1 << 15, RECENT = 64 }; /* for each thread of a launch */

struct trail {
  uint32_t count, capacity, reads, recent[RECENT]; /* by site */
  struct span spans[];
};

static bool extends(struct span *span, const struct access *access) {
  uint64_t end = access->address + access->bytes;
  if (span->site != access->site || span->kind != access->kind || access->address > span->end ||
      end < span->start)
    return false;
  if (access->address < span->start) span->start = access->address;
  if (end > span->end) span->end = end;
  return true;
}

static struct trail *with_room(struct trail **place) {
  struct trail *trail = *place;
  if (trail && trail->count < trail->capacity) return trail;
  uint32_t capacity = trail ? 2 * trail->capacity : 16;
  *place = reallocate(trail, 1, sizeof *trail + capacity * sizeof *trail->spans);
  if (!trail) memset(*place, 0, sizeof *trail);
  (*place)->capacity = capacity;
  return *place;
}

static __attribute__((noinline)) void note_lanes(struct item *item, struct message *message) {
  struct trail **place = &checks_of(item)->trail, *trail = with_room(place);
  if (trail->count >= MOST_SPANS ||
      (!is_writing(message->kind) && (trail->reads += message->lanes) > MOST_READS)) {
    if (trail->count >= MOST_SPANS || !message->extent->may_be_written)
      __atomic_store_n(&((struct extent *)message->extent)->is_noted, false, __ATOMIC_RELAXED);
    return;
  }
  FOR_EACH_LANE(access) {
    uint32_t *recent = &trail->recent[access.site % RECENT];
    if (access.extent->kind != EXTENT_USM || !clip(&access)) continue;
    if (*recent < trail->count && extends(&trail->spans[*recent], &access)) continue;
    *recent = trail->count;
    trail->spans[trail->count++] =
        (struct span){access.address, access.address + access.bytes, access.site, access.kind};
    trail = with_room(place);
  }
}

/* Most writes are a block that begins where the last one of their site ended. */
static bool appends(struct trail *trail, const struct message *message) {
  uint32_t recent = trail->recent[message->site % RECENT];
  struct span *span = &trail->spans[recent];
  uint64_t address = message->addresses[0];
  if (message->kind != ACCESS_WRITE || message->lanes > 1 || !message->enabled[0] || recent >= trail->count ||
      span->site != message->site || span->kind != ACCESS_WRITE || span->end != address ||
      message->extent->kind != EXTENT_USM || message->extent->freed ||
      !holds(message->extent, address, message->bytes))
    return false;
  span->end += message->bytes;
  return true;
}

void judge_footprint(struct item *item, struct message *message, const int64_t *facts) {
  (void)facts;
  const struct group_checks *own = item->group->checks;
  if (!own || !own->trail || !appends(own->trail, message)) note_lanes(item, message);
}

void collect_trail(const struct launch *launch, struct trail *trail) {
  struct footprint *footprint =
      launch->checks->footprint ?: (launch->checks->footprint = allocate(1, sizeof *footprint));
  footprint->spans = reallocate(footprint->spans, footprint->count + trail->count, sizeof *trail->spans);
  memcpy(footprint->spans + footprint->count, trail->spans, trail->count * sizeof *trail->spans);
  footprint->count += trail->count;
  free(trail);
}

void hand_over_footprint(const struct launch *launch) {
  struct footprint footprint = *launch->checks->footprint;
  free(launch->checks->footprint);
  footprint.kernel = format("%s", launch->command->name);
  footprint.sites = allocate(footprint.site_count = launch->command->code->site_count, sizeof(char *));
  for (const struct span *span = footprint.spans; span < footprint.spans + footprint.count; span++)
    if (!footprint.sites[span->site])
      footprint.sites[span->site] = format("%s", site_json(launch, span->site));
  lock_timeline();
  struct task *task = find_task(launch->command->task);
  if (task) set_footprint(task, footprint);
  else free_footprint(&footprint);
  unlock_timeline();
}

void free_footprint(struct footprint *footprint) {
  for (uint32_t i = 0; i < footprint->site_count; i++) free(footprint->sites[i]);
  free(footprint->sites), free(footprint->spans), free(footprint->kernel);
  *footprint = (struct footprint){0};
}

static char *details_of(const char *access, const struct footprint *other, const struct span *span) {
  char *kernel = json_string(other->kernel);
  char *details = format("\"access\": \"%s\", \"other\": {\"access\": \"%s\", \"size\": %" PRIu64
                         ", \"kernel\": %s, \"site\": %s, \"site_number\": %u}",
                         access, ACCESS_NAMES[span->kind], span->end - span->start, kernel,
                         other->sites[span->site], span->site);
  free(kernel);
  return details;
}

void report_early_access(const struct task *task, const struct span *span, uint64_t address, bool writes) {
  const char *name = writes ? "write" : "read";
  char *place = usm_place(address);
  report_on_host("data-race", host_site(),
                 format("%s at %s: the host has not waited for the command that %s there", name, place,
                        is_writing(span->kind) ? "writes" : "reads"),
                 details_of(name, &task->footprint, span));
  free(place);
}

static void report_unordered(const struct footprint *later, const struct span *own,
                             const struct footprint *earlier, const struct span *other) {
  char *place = usm_place(own->start > other->start ? own->start : other->start);
  report_outside_launch(
      "data-race", later->kernel, later->sites[own->site], own->site,
      format("%s at %s: no event, wait or in-order queue orders it with an earlier command's %s",
             ACCESS_NAMES[own->kind], place, ACCESS_NAMES[other->kind]),
      details_of(ACCESS_NAMES[own->kind], earlier, other));
  free(place);
}

/* Goes through both in the order of their starts, and keeps the span of each kind that reaches furthest. */
static void compare(const struct footprint *later, const struct footprint *earlier) {
  const struct footprint *sides[] = {later, earlier};
  const struct span *furthest[2][ACCESS_KINDS] = {0};
  for (size_t done[2] = {0}; done[0] < later->count || done[1] < earlier->count;) {
    int side = done[0] == later->count ||
               (done[1] < earlier->count && earlier->spans[done[1]].start < later->spans[done[0]].start);
    const struct span *span = &sides[side]->spans[done[side]++], **own = &furthest[side][span->kind];
    for (enum access_kind kind = ACCESS_READ; kind < ACCESS_KINDS; kind++) {
      const struct span *other = furthest[!side][kind];
      if (other && other->end > span->start && CONFLICTS[span->kind][kind])
        return report_unordered(later, side ? other : span, earlier, side ? span : other);
    }
    if (!*own || span->end > (*own)->end) *own = span;
  }
}

static int by_start(const void *left, const void *right) {
  const struct span *a = left, *b = right;
  return (a->start > b->start) - (a->start < b->start);
}

void set_footprint(struct task *task, struct footprint footprint) {
  qsort(footprint.spans, footprint.count, sizeof *footprint.spans, by_start);
  task->footprint = footprint;
  for (const struct task *other = tasks; other < tasks + MOST_TASKS; other++)
    if (has_task(&task->unordered, other)) compare(&task->footprint, &other->footprint);
    else if (has_task(&other->unordered, task)) compare(&other->footprint, &task->footprint);
}
