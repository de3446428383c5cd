/* A launch is run by a worker on each core. */
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>

#include "scheduler/scheduler.h"

enum {
  SHARES_PER_WORKER = 64, /* so that workers end together even if groups differ in length */
  PATIENCE = 8,           /* turns of all resident groups without one ending, before more are started */
};

static const uint32_t zero;
_Atomic unsigned running_launches;
ESIMD_EXPORT const struct item *volatile esimd_running_item; /* for in_gdb.py */

static void begin_launch(struct command *command, void *const *buffers) {
  struct schedule *schedule = aligned_alloc(_Alignof(struct schedule), sizeof *schedule);
  if (!schedule) die(FAILURE_NO_MEMORY);
  *schedule = (struct schedule){.launch = command->form};
  struct launch *launch = command->launch = &schedule->launch;
  launch->command = command, launch->variables = command->code->variables;
  launch->arguments =
      duplicate(command->arguments, command->kernel->facts.argument_count * sizeof *launch->arguments);
  for (uint32_t i = 0; i < command->kernel->facts.argument_count; i++) {
    struct argument *argument = &launch->arguments[i];
    if (argument->kind == ARGUMENT_VALUE) argument->address += (uintptr_t)command->values;
    if (argument->kind == ARGUMENT_IMAGE && i < SURFACES - 1) /* of no size to other messages */
      launch->surfaces[i] =
          (struct surface){argument->address, 0, argument->pitch, argument->row_bytes, argument->rows};
    if (!may_be_buffer(argument->kind)) continue;
    if (argument->memory) argument->address = (uintptr_t)*buffers;
    if (i < SURFACES - 1)
      launch->surfaces[i] = (struct surface){.start = argument->address, .size = argument->size};
    buffers++;
  }
  running_launches++;
  ANNOUNCE(launch, begin_launch, launch);
}

static void end_launch(struct schedule *schedule) {
  struct launch *launch = &schedule->launch;
  for (struct group *group = schedule->newest, *older; group; group = older) {
    older = group->older;
    if (group->observed) ANNOUNCE(launch, end_group, launch, group->observed);
    if (group->items->item.slm) release_slm(group->items->item.slm);
    for (struct work_item *each = group->items; each < group->end; each++)
      release_fiber(&each->fiber), forget_rendezvous(each), free(each->item.frame);
    free(group);
  }
  ANNOUNCE(launch, end_launch, launch);
  if (launch->command->code->traits & TRAIT_PRINTS) fflush(stdout);
  running_launches--;
  free(launch->arguments);
  free(schedule);
}

static struct group *add_group(struct schedule *schedule, uint32_t size) {
  const struct command *command = schedule->launch.command;
  struct group *group = allocate(1, sizeof *group + size * sizeof *group->items);
  group->end = group->items + size;
  group->older = atomic_exchange(&schedule->newest, group);
  uint32_t slot = __atomic_fetch_add(&schedule->slots, 1, __ATOMIC_RELAXED);
  char *slm = command->code->traits & TRAIT_USES_SLM ? take_slm() : NULL;
  for (struct work_item *each = group->items; each < group->end; each++)
    each->item = (struct item){.launch = &schedule->launch, .group = group, .slm = slm, .slot = slot};
  return group;
}

static bool has_failed(const struct schedule *schedule) {
  return __atomic_load_n(schedule->launch.command->failure, __ATOMIC_RELAXED);
}

/* In order, since a group may wait for an earlier one. */
static bool take_group(struct schedule *schedule, uint64_t *number) {
  uint64_t total = volume(schedule->launch.group_count);
  return schedule->parts[0].taken < total && !has_failed(schedule) &&
         (*number = schedule->parts[0].taken++) < total;
}

/* Returns how many groups there are from `*first` on. Each core starts on the same part of every long launch,
   whose data it may still have in its cache, and then helps the others. */
static uint64_t take_share(struct schedule *schedule, uint64_t *first) {
  uint64_t total = volume(schedule->launch.group_count), workers = schedule->launch.command->workers;
  uint64_t share = total / (workers * SHARES_PER_WORKER) + 1;
  uint64_t parts = share == 1 ? 1 : workers < MOST_PARTS ? workers : MOST_PARTS;
  uint64_t length = (total + parts - 1) / parts;
  for (uint64_t n = 0, home = (unsigned)sched_getcpu(); n < parts && !has_failed(schedule); n++) {
    uint64_t part = (home + n) % parts, end = (part + 1) * length < total ? (part + 1) * length : total;
    *first = part * length + atomic_fetch_add(&schedule->parts[part].taken, share);
    if (*first < end) return end - *first < share ? end - *first : share;
  }
  return 0;
}

static void split_number(uint64_t number, const uint64_t size[3], uint64_t id[3]) {
  for (int d = 0; d < 3; d++) id[d] = number % size[d], number /= size[d];
}

static void place(struct item *item, const uint64_t group_id[3], uint64_t x, uint64_t y, uint64_t z) {
  const struct launch *launch = item->launch;
  item->local_id[0] = x, item->local_id[1] = y, item->local_id[2] = z;
  for (int d = 0; d < 3; d++) {
    item->group_id[d] = group_id[d];
    item->global_id[d] = launch->global_offset[d] + group_id[d] * launch->local_size[d] + item->local_id[d];
  }
}

static bool is_announced(const struct item *any) {
  return any->slm && any->launch->command->observer.begin_group;
}

static void announce_group(const struct item *any) {
  if (is_announced(any)) any->launch->command->observer.begin_group(any);
}

/* Work-items that cannot wait run to their end one after another, a row at a time. If a group is a single
   row, the next groups continue it. No result changes: SYCL promises no order among groups or among the
   work-items of one, each has its own ids, and a group has ended before the next one uses the same SLM. */
static void run_in_rows(struct schedule *schedule) {
  const struct launch *launch = &schedule->launch;
  const uint64_t *size = launch->local_size;
  struct item *item = &add_group(schedule, 1)->items->item;
  for (uint64_t first, left; (left = take_share(schedule, &first));)
    for (uint64_t id[3], count; left; first += count, left -= count) {
      split_number(first, launch->group_count, id);
      announce_group(item);
      count = size[1] * size[2] > 1 || is_announced(item) ? 1 : launch->group_count[0] - id[0];
      if (count > left) count = left;
      for (uint64_t z = 0; z < size[2]; z++)
        for (uint64_t y = 0; y < size[1]; y++) {
          place(item, id, 0, y, z);
          launch->command->code->run(count * size[0], item);
        }
    }
}

static void place_group(struct group *group, uint64_t number) {
  const struct launch *launch = group->items->item.launch;
  struct work_item *each = group->items;
  uint64_t id[3];
  split_number(number, launch->group_count, id);
  for (uint64_t z = 0; z < launch->local_size[2]; z++)
    for (uint64_t y = 0; y < launch->local_size[1]; y++)
      for (uint64_t x = 0; x < launch->local_size[0]; x++) place(&each++->item, id, x, y, z);
}

static void run_in_phases(struct schedule *schedule) {
  const struct launch *launch = &schedule->launch;
  const uint64_t width = launch->local_size[0];
  struct group *group = add_group(schedule, volume(launch->local_size));
  for (uint64_t number, left; (left = take_share(schedule, &number));)
    for (place_group(group, number); announce_group(&group->items->item), run_phases(group), --left;)
      if (number++, group->items->item.group_id[0] + 1 == launch->group_count[0]) place_group(group, number);
      else
        for (struct work_item *each = group->items, *end = group->end; each < end; each++)
          each->item.group_id[0]++, each->item.global_id[0] += width;
}

/* It switches straight to its neighbour if it can. Both are then at the same place in the code, so the
   processor predicts the returns. */
void yield_to(struct work_item *self, struct work_item *next) {
  struct group *group = self->item.group;
  bool is_ready = next < group->end && can_run(next) && !self->item.launch->command->runs_alone;
  if (self->counter != &zero || self->awaited) stop_polling(&self->item);
  if (!is_ready || next != self)
    switch_fiber(&self->fiber, is_ready ? &(group->running = next)->fiber : &group->worker->fiber);
}

void wait_until(struct work_item *self, const uint32_t *counter, uint32_t awaited) {
  self->counter = counter, self->awaited = awaited;
  yield_to(self, self + 1);
}

void give_way(struct work_item *self) {
  self->item.group->progress.has_spun = true;
  wait_until(self, &zero, 0);
}

static void run_work_item(void *argument) {
  struct work_item *self = argument;
  self->item.launch->command->code->run(1, &self->item);
  self->item.group->progress.ended++;
  self->waits_at = HAS_ENDED;
  wait_until(self, &zero, 1);
}

static void start_group(struct group *group, uint64_t number) {
  place_group(group, number);
  group->progress = (struct progress){0};
  for (struct work_item *each = group->items; each < group->end; each++) {
    each->counter = &zero;
    each->rendezvous[0].arrived = each->rendezvous[1].arrived = 0;
    memset(&each->awaited, 0, sizeof *each - offsetof(struct work_item, awaited));
    each->polls_at = NO_SITE;
    start_fiber(&each->fiber, run_work_item, each);
  }
  stop_polling(&group->items->item);
  announce_group(&group->items->item);
}

/* Runs until the group is over, which it returns, or until a work-item has polled for a while. */
static bool give_turn(struct group *group) {
  for (group->progress.has_spun = false; !group->progress.has_spun;) {
    bool has_advanced = false;
    const struct command *command = group->items->item.launch->command;
    uint64_t size = group->end - group->items, key = command->form.seed ^ ++group->worker->turns << 32;
    for (uint64_t n = 0; n < size; n++) {
      group->running = group->items + (command->is_shuffled ? shuffled(n, size, key) : n);
      if (command->runs_alone) esimd_running_item = &group->running->item;
      if (can_run(group->running))
        has_advanced = true, switch_fiber(&group->worker->fiber, &group->running->fiber);
      if (command->runs_alone) esimd_running_item = NULL;
      else n = group->running - group->items;
    }
    if (group->progress.ended == group->end - group->items) return true;
    if (conclude_meetings(group, false) || has_advanced) continue;
    if (!conclude_meetings(group, true)) return report_deadlock(group), true;
  }
  return false;
}

/* One group at a time is fastest. More are started only while all resident ones poll, since they may be
   waiting for a later one. */
static void run_on_fibers(struct schedule *schedule) {
  const struct command *command = schedule->launch.command;
  struct worker worker = {0};
  struct group *resident = NULL, *spare = NULL;
  uint32_t size = volume(schedule->launch.local_size), count = 0, idle_turns = 0;
  while (!has_failed(schedule)) {
    uint32_t wanted = !count ? 1 : idle_turns < PATIENCE ? 0 : (count + 1) / 2;
    for (uint64_t number; wanted; wanted--, count++, idle_turns = 0) {
      uint64_t items = (uint64_t)__atomic_load_n(&schedule->slots, __ATOMIC_RELAXED) * size;
      if ((count && !spare && items >= MOST_RESIDENT_ITEMS) || !take_group(schedule, &number)) break;
      struct group *group = spare ?: add_group(schedule, size);
      spare = spare ? spare->next : NULL;
      group->next = resident, resident = group;
      group->worker = &worker;
      start_group(group, command->is_shuffled ? shuffled_group(&schedule->launch, number) : number);
    }
    if (!count) return;
    if (idle_turns++ >= PATIENCE) sched_yield();
    for (struct group **link = &resident, *group; (group = *link);) {
      if (!give_turn(group)) {
        link = &group->next;
        continue;
      }
      *link = group->next, group->next = spare, spare = group;
      count--, idle_turns = 0;
      if (!schedule->has_ended_group) schedule->has_ended_group = true;
    }
    if (is_hopeless(schedule, &worker, resident)) return (void)schedule->busy_workers++;
  }
}

static void work_under_guard(struct command *command, void *const *buffers) {
  ON_FAILURE_RETURN(command->failure, );
  {
    HOLD(&command->lock);
    if (!command->launch) begin_launch(command, buffers);
  }
  struct schedule *schedule = (struct schedule *)command->launch;
  if (has_failed(schedule)) return;
  note_running(command);
  uint32_t traits = command->code->traits;
  schedule->busy_workers++;
  if (traits & TRAIT_SUSPENDS) run_in_phases(schedule);
  else (traits & TRAIT_WAITS || command->runs_alone ? run_on_fibers : run_in_rows)(schedule);
  schedule->busy_workers--;
}

void work(struct command *command, void *const *buffers) {
  work_under_guard(command, buffers);
  note_running(NULL);
  if (process.is_python && __atomic_load_n(command->failure, __ATOMIC_RELAXED)) stop_other_runners();
  HOLD(&command->lock);
  if (++command->finished_workers < command->workers) return;
  if (command->launch) end_launch((struct schedule *)command->launch);
  if (command->own_failure) report_on_launch(command, RECORD(FAILURE, .text = command->own_failure));
  command->own_failure = NULL, command->launch = NULL, command->finished_workers = 0;
}
