/* Compares each access with the history of its bytes. Two accesses race if they conflict and neither is known
   to come before the other, so it does not matter which of them ran first. */
#include "checks/races/races.h"

#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
  LOCK_BITS = 10,
  CACHE_LINE = 64,
  MOST_BYTES = (1 << 29) - 1,
  MOST_NAPS = 200,
  HISTORIES_AHEAD = 16,
  WORD_BYTES = 4
};

const bool CONFLICTS[ACCESS_KINDS][ACCESS_KINDS] = {
    [ACCESS_READ] = {[ACCESS_WRITE] = true, [ACCESS_ATOMIC_WRITE] = true},
    [ACCESS_WRITE] = {true, true, true, true},
    [ACCESS_ATOMIC_READ] = {[ACCESS_WRITE] = true},
    [ACCESS_ATOMIC_WRITE] = {[ACCESS_READ] = true, [ACCESS_WRITE] = true},
};

/* One access under way. */
struct visit {
  const struct access *access;
  struct group_races *group;
  struct recorder *recorder;
  const struct member *member;
  uint64_t actor;
  uint32_t lanes, granule_bits;
  bool orders_pairs, settles_reads;
  uint32_t reported_site;     /* so that the bytes of one access count once */
  enum problem reported_race; /* the lower, the graver */
  uint64_t run_bytes;         /* that have the history at hand */
};

INLINE const struct history *at(const struct visit *visit, uint32_t number) {
  return history_of(visit->recorder->histories, number);
}

INLINE uint32_t newest_of_kind(const struct visit *visit, uint32_t number, enum access_kind kind) {
  return !number || at(visit, number)->kind == kind ? number : at(visit, number)->earlier[kind];
}

static bool is_in_group(const struct visit *visit, const struct history *other) {
  return other->actor >> LOCAL_BITS == visit->actor >> LOCAL_BITS;
}

static bool share_sub_group(const struct visit *visit, uint64_t first, uint64_t second) {
  return ((first - 1) ^ (second - 1)) < visit->lanes;
}

INLINE bool is_plainly_before(const struct visit *visit, const struct history *other) {
  return other->actor == visit->actor || (is_in_group(visit, other) && other->time < visit->member->passed) ||
         (other->time < visit->member->met && share_sub_group(visit, other->actor, visit->actor));
}

static bool is_before(const struct visit *visit, const struct history *other) {
  if (is_plainly_before(visit, other)) return true;
  struct arena *arena = &visit->group->arena;
  uint64_t its_group = other->actor >> LOCAL_BITS << LOCAL_BITS;
  uint64_t only = is_slm(visit->access->extent) ? ONLY_SLM : ONLY_GLOBAL;
  return other->time < known_time(arena, visit->member->known, other->actor) ||
         other->time < known_time(arena, visit->member->known, other->actor | only) ||
         other->time < known_time(arena, visit->member->known, its_group) ||
         (visit->lanes > 1 &&
          other->time < known_time(arena, visit->member->known, sub_group_of(other->actor, visit->lanes)));
}

/* Another thread notes its write before it makes it, so it is given some time. */
static bool stores_same_bytes(const struct visit *visit, const struct history *other, uint64_t address) {
  const struct access *access = visit->access;
  if (access->kind != ACCESS_WRITE || other->kind != ACCESS_WRITE || !access->message ||
      !access->message->data)
    return false;
  const volatile char *memory = real_address(access, address);
  const struct command *command = access->item->launch->command;
  for (uint64_t i = 0, naps = 0; i < visit->run_bytes; i++)
    while (memory[i] != stored_byte(access, address - access->address + i)) {
      if (is_in_group(visit, other) || naps++ == MOST_NAPS ||
          has_recorded(command->findings,
                       &RECORD(RACE, .own.site_number = access->site, .other.site_number = other->site),
                       command->code->serial))
        return false;
      usleep(500);
    }
  return true;
}

static bool was_never_fenced(const struct visit *visit, const struct history *other) {
  if (other->kind != ACCESS_WRITE || other->actor == visit->actor || !is_in_group(visit, other) ||
      !visit->group->members)
    return false;
  const struct member *writer = &visit->group->members[other->actor % (1 << LOCAL_BITS) - 1];
  return writer->unfenced_from <= other->time && other->time < writer->unfenced_until;
}

/* A fence is no remedy for a race on the flag itself. */
static void report_race(const struct visit *visit, const struct history *other, uint64_t address) {
  const struct launch *launch = visit->access->item->launch;
  const struct code *code = launch->command->code;
  struct finding finding = {.problem = visit->reported_race,
                            .is_warning = visit->reported_race != PROBLEM_RACE};
  finding.other = (struct side){NULL,
                                site_of(code, other->site),
                                other->bytes,
                                other->actor >> LOCAL_BITS,
                                other->actor % (1 << LOCAL_BITS) - 1,
                                other->site,
                                other->kind};
  if (!is_in_group(visit, other) && other->kind <= ACCESS_WRITE && visit->access->kind <= ACCESS_WRITE)
    finding.note = site_of(code, launch->checks->narrow_fence);
  report_access(visit->access, address, finding);
}

/* A GPU runs a sub-group in step, which orders all but the lanes of one store. */
static bool is_in_step(const struct visit *visit, const struct history *other) {
  return share_sub_group(visit, other->actor, visit->actor) &&
         !(other->site == visit->access->site && is_writing(other->kind) && is_writing(visit->access->kind));
}

static void compare_with_list(struct visit *visit, uint32_t number, uint64_t address) {
  for (const struct history *other; number; number = other->earlier[other->kind]) {
    other = at(visit, number);
    bool is_ordered = is_before(visit, other);
    if (is_ordered && !(visit->orders_pairs && was_never_fenced(visit, other))) continue;
    enum problem race = is_ordered                                 ? PROBLEM_UNFENCED
                        : stores_same_bytes(visit, other, address) ? PROBLEM_SAME_BYTES
                        : is_in_step(visit, other)                 ? PROBLEM_IN_STEP
                                                                   : PROBLEM_RACE;
    if (other->site != visit->reported_site || race < visit->reported_race)
      visit->reported_race = race, report_race(visit, other, address);
    visit->reported_site = other->site;
    if (visit->access->kind != ACCESS_WRITE)
      return; /* only a write, which ends the list, can afford all of it */
  }
}

static bool is_own_and_current(const struct visit *visit, uint32_t number) {
  return number && at(visit, number)->actor == visit->actor && at(visit, number)->time == visit->member->time;
}

/* Whether whatever races with this access would race with one in the list too. If only whole groups and
   sub-groups are ever ordered, two groups are enough for that. So are two sub-groups of this group since its
   last barrier, or two members of this sub-group since it last met. */
INLINE bool is_saturated(const struct visit *visit, uint32_t number) {
  if (!number || visit->orders_pairs) return false;
  const struct history *first = at(visit, number);
  if (first->spans_groups) return true;
  if (!is_in_group(visit, first) || !first->earlier[first->kind]) return false;
  const struct history *second = at(visit, first->earlier[first->kind]);
  if (!share_sub_group(visit, first->actor, second->actor))
    return first->time >= visit->member->passed && second->time >= visit->member->passed;
  return first->actor != second->actor && share_sub_group(visit, first->actor, visit->actor) &&
         first->time == visit->member->time && second->time == first->time;
}

/* A loop makes the same history again and again, so the last of each site is used again. Members are compared
   and copied one by one: a wide load of what narrow stores have just written would stall. */
INLINE uint32_t add_history(struct recorder *recorder, struct history new) {
  uint32_t *recent = &recorder->recent[new.site % REUSED_HISTORIES];
  const struct history *last = *recent ? history_of(recorder->histories, *recent) : NULL;
  if (last && last->actor == new.actor && last->time == new.time && last->site == new.site &&
      last->bytes == new.bytes && last->kind == new.kind && last->spans_groups == new.spans_groups &&
      !((last->earlier[0] ^ new.earlier[0]) | (last->earlier[1] ^ new.earlier[1]) |
        (last->earlier[2] ^ new.earlier[2]) | (last->earlier[3] ^ new.earlier[3])))
    return *recent;
  if (recorder->next % (1 << CHUNK_BITS) == 0) recorder->next = start_chunk(recorder->histories);
  struct history *place = (struct history *)history_of(recorder->histories, recorder->next);
  __builtin_prefetch(place + HISTORIES_AHEAD, 1); /* or the lock that follows would wait for this store */
  *place =
      (struct history){new.actor, new.time, new.site, new.bytes, new.kind, .spans_groups = new.spans_groups};
  for (enum access_kind kind = ACCESS_READ; kind < ACCESS_KINDS; kind++)
    place->earlier[kind] = new.earlier[kind];
  return *recent = recorder->next++;
}

/* The history that follows `old`. */
INLINE uint32_t extend(const struct visit *visit, uint32_t old, uint32_t site, uint64_t bytes,
                       enum access_kind own) {
  struct history next = {visit->actor, visit->member->time,  site, bytes < MOST_BYTES ? bytes : MOST_BYTES,
                         own,          .spans_groups = false};
  if (!old || own == ACCESS_WRITE) return add_history(visit->recorder, next);
  for (enum access_kind kind = ACCESS_READ; kind < ACCESS_KINDS; kind++)
    next.earlier[kind] = newest_of_kind(visit, old, kind);
  uint32_t *alike = &next.earlier[own];
  if (is_own_and_current(visit, next.earlier[ACCESS_WRITE]) || is_own_and_current(visit, *alike) ||
      is_saturated(visit, *alike))
    return old;
  /* This access stands in for those of its kind that come before it. */
  while (*alike && is_plainly_before(visit, at(visit, *alike)))
    *alike = at(visit, *alike)->earlier[next.kind];
  next.spans_groups = *alike && !is_in_group(visit, at(visit, *alike));
  bool is_settled = next.kind == ACCESS_READ && next.spans_groups && visit->settles_reads &&
                    !next.earlier[ACCESS_WRITE] && !next.earlier[ACCESS_ATOMIC_WRITE];
  return add_history(visit->recorder, next) | (is_settled ? SETTLED : 0);
}

/* Reports the races with the history `old`, and returns the byte's next one. */
static uint32_t advance(struct visit *visit, uint32_t old, uint64_t address) {
  const struct access *access = visit->access;
  for (enum access_kind kind = ACCESS_READ; old && kind < ACCESS_KINDS; kind++)
    if (CONFLICTS[access->kind][kind]) compare_with_list(visit, newest_of_kind(visit, old, kind), address);
  return extend(visit, old, access->site, access->bytes, access->kind);
}

/* Cells are read without a lock. The history that one names is written before it. */
static uint32_t read_cell(const uint32_t *cell) { return __atomic_load_n(cell, __ATOMIC_ACQUIRE); }

INLINE bool all_are(const uint32_t *cells, size_t count, uint32_t number) {
  uint32_t differences = 0;
  for (size_t i = 0; i < count; i++) differences |= read_cell(cells + i) ^ number;
  return !differences;
}

INLINE void fill(uint32_t *cells, size_t count, uint32_t number) {
  for (size_t i = 0; i < count; i++) __atomic_store_n(cells + i, number, __ATOMIC_RELEASE);
}

/* SLM has no lock, as it has one thread. */
static void take(atomic_flag *lock) {
  while (lock && atomic_flag_test_and_set_explicit(lock, memory_order_acquire)) sched_yield();
}

static void give_back(atomic_flag *lock) {
  if (lock) atomic_flag_clear_explicit(lock, memory_order_release);
}

/* Fails if another thread got in between. An ordinary kernel's few cells are swapped without the lock, which
   the threads would pass to and fro. Some may then have changed, and are simply visited again. */
INLINE bool replace(uint32_t *cells, size_t count, uint32_t old, uint32_t new, atomic_flag *lock,
                    uint32_t bits) {
  const uint64_t twice = 1 + (UINT64_C(1) << 32);
  if (lock && bits == ORDINARY_GRANULE_BITS) {
    if (count == 2 && (uintptr_t)cells % 8 == 0)
      return __sync_bool_compare_and_swap((uint64_t *)cells, old * twice, new * twice);
    while (count && __sync_bool_compare_and_swap(cells++, old, new)) count--;
    return !count;
  }
  take(lock);
  bool is_unchanged = all_are(cells, count, old);
  if (is_unchanged) fill(cells, count, new);
  return give_back(lock), is_unchanged;
}

/* Advances the first of `count` cells, with those after it that have the same history. Returns their number,
   or zero if another thread got in between. */
INLINE size_t advance_run(struct visit *visit, uint32_t *cells, size_t count, uint32_t old, uint64_t address,
                          atomic_flag *lock, size_t cell_bytes) {
  size_t run = all_are(cells, count, old) ? count : 1;
  while (run < count && read_cell(cells + run) == old) run++;
  visit->run_bytes = run * cell_bytes;
  uint32_t new = advance(visit, old, address);
  if (new == old) return run;
  return replace(cells, run, old, new, lock, visit->granule_bits) ? run : 0;
}

static void visit_bytes(struct visit *visit, uint32_t *cells, size_t count, uint64_t address,
                        atomic_flag *lock) {
  for (size_t done = 0; done < count;)
    done += advance_run(visit, cells + done, count - done, read_cell(cells + done), address + done, lock, 1);
}

/* Most accesses cover whole granules, whose bytes then share one cell. The first that does not splits it. */
static void split(uint32_t *granule, uint32_t *bytes, size_t size, atomic_flag *lock) {
  take(lock);
  for (uint32_t old; (old = read_cell(granule)) != SPLIT; __sync_bool_compare_and_swap(granule, old, SPLIT))
    fill(bytes, size, old);
  give_back(lock);
}

static atomic_flag *lock_of(uint64_t piece) {
  static struct {
    _Alignas(CACHE_LINE) atomic_flag is_held;
  } locks[1 << LOCK_BITS];
  /* Hashed, since threads tend to work a power of two apart. */
  return &locks[piece * UINT64_C(0x9e3779b97f4a7c15) >> (64 - LOCK_BITS)].is_held;
}

INLINE void visit_memory(struct visit *visit, struct races *races, bool is_in_slm) {
  const struct extent *extent = visit->access->extent;
  uint64_t address = extent->base + visit->access->address, end = address + visit->access->bytes;
  const uint32_t bits = visit->granule_bits, size = 1 << bits;
  while (address < end) {
    uint64_t piece = address / PIECE_BYTES, granule = address >> bits, inside = address & (size - 1);
    uint64_t count = (end / PIECE_BYTES == piece ? end : (piece + 1) * PIECE_BYTES) - address;
    atomic_flag *lock = is_in_slm ? NULL : lock_of(piece);
    uint32_t *granules =
        is_in_slm ? visit->group->slm_granules + granule : cells_at(races->granules, granule, extent);
    uint32_t old = read_cell(granules);
    if (old != SPLIT && !inside && count >= size) {
      address += size * advance_run(visit, granules, count >> bits, old, address - extent->base, lock, size);
      continue;
    }
    uint32_t *bytes = is_in_slm ? visit->group->slm_bytes + address : cells_at(races->bytes, address, extent);
    if (old != SPLIT) split(granules, bytes - inside, size, lock);
    uint64_t reach = size - inside;
    while (reach < count && read_cell(++granules) == SPLIT) reach += size;
    if (reach < count) count = reach;
    visit_bytes(visit, bytes, count, address - extent->base, lock);
    address += count;
  }
}

/* So that the kernel can see for itself which granules are settled. */
static void publish_cells(struct cells *granules, const struct extent *extent, uint32_t bits) {
  uint64_t start = extent->base + extent->start;
  if (start % (1 << bits) || __atomic_load_n(&extent->cells, __ATOMIC_RELAXED)) return;
  if (is_contiguous(start >> bits, (start + extent->size) >> bits))
    __atomic_store_n(&((struct extent *)extent)->cells, cells_at(granules, start >> bits, extent),
                     __ATOMIC_RELAXED);
}

static bool is_settled_read(const struct access *access, const struct checks *checks) {
  const struct extent *extent = access->extent;
  uint32_t bits = checks->granule_bits;
  if (access->kind != ACCESS_READ || is_slm(extent) || !(checks->traits & TRAIT_SETTLES_READS)) return false;
  uint64_t first = extent->base + access->address, last = first + access->bytes - 1;
  if (first / PIECE_BYTES != last / PIECE_BYTES) return false;
  const uint32_t *cells = cells_at(checks->races->granules, first >> bits, extent);
  for (size_t i = 0; i <= (last >> bits) - (first >> bits); i++)
    if (!(read_cell(cells + i) & SETTLED)) return false;
  publish_cells(checks->races->granules, extent, bits);
  return true;
}

static const struct member never_synchronised;

INLINE struct visit begin_visit(const struct item *item, const struct extent *extent) {
  const struct checks *checks = item->launch->checks;
  struct group_races *group = group_of(item);
  uint32_t own = local_number(item);
  return (struct visit){
      .group = group,
      .recorder = is_slm(extent) ? &group->slm : &group->global,
      .member = group->members ? &group->members[own] : &never_synchronised,
      .actor = group->actor + 1 + own,
      .lanes = checks->lanes,
      .granule_bits = checks->granule_bits,
      .orders_pairs = checks->traits & TRAIT_ORDERS_PAIRS,
      .settles_reads = checks->traits & TRAIT_SETTLES_READS,
      .reported_site = UINT32_MAX,
  };
}

static void visit_access(const struct access *access) {
  const struct checks *checks = access->item->launch->checks;
  if (is_settled_read(access, checks)) return;
  struct visit visit = begin_visit(access->item, access->extent);
  visit.access = access;
  if (is_slm(access->extent)) visit_memory(&visit, checks->races, true);
  else visit_memory(&visit, checks->races, false);
  if (access->kind >= ACCESS_ATOMIC_READ && visit.orders_pairs) pass_through_flag(visit.group, access);
}

static bool continues(const struct access *run, const struct access *access) {
  return access->kind <= ACCESS_WRITE && access->message == run->message && access->extent == run->extent &&
         access->address == run->address + run->bytes &&
         (access->lane - run->lane) * access->bytes == run->bytes;
}

INLINE bool is_plainly_after_all(const struct visit *visit, uint32_t old, enum access_kind own) {
  for (enum access_kind kind = ACCESS_READ; kind < ACCESS_KINDS; kind++)
    for (uint32_t number = CONFLICTS[own][kind] ? newest_of_kind(visit, old, kind) : 0; number;
         number = at(visit, number)->earlier[kind])
      if (!is_plainly_before(visit, at(visit, number))) return false;
  return true;
}

/* The commonest access by far is to whole granules with one history, all of which is plainly before it. So it
   races with nothing, and this does for it what `visit_access` would. */
INLINE bool note_in_place(const struct item *item, uint32_t site, enum access_kind kind,
                          const struct extent *extent, uint64_t offset, uint64_t bytes, uint32_t bits) {
  const struct checks *checks = item->launch->checks;
  uint64_t address = extent->base + offset;
  if (!is_placed(extent) || !bytes || (address | bytes) % (1 << bits) ||
      address % PIECE_BYTES + bytes > PIECE_BYTES || !holds(extent, offset, bytes))
    return false;
  struct visit visit = begin_visit(item, extent);
  bool is_in_slm = is_slm(extent);
  size_t granule = address >> bits, count = bytes >> bits;
  uint32_t *cells =
      is_in_slm ? visit.group->slm_granules + granule : cells_at(checks->races->granules, granule, extent);
  uint32_t old = read_cell(cells);
  if (old >= SPLIT ||
      (visit.orders_pairs && (kind > ACCESS_WRITE || (old && !(checks->traits & TRAIT_IS_ORDINARY)))) ||
      (old && !is_plainly_after_all(&visit, old, kind)))
    return false;
  uint32_t new = extend(&visit, old, site, bytes, kind);
  if (new == old) return all_are(cells, count, old);
  return replace(cells, count, old, new, is_in_slm ? NULL : lock_of(address / PIECE_BYTES), bits);
}

/* With its kind and size as constants, the work takes half the time. */
uint32_t note_plainly(struct item *item, uint32_t site, uint32_t kind, const struct extent *extent,
                      uint64_t offset, uint64_t bytes) {
#define NOTE(kind, bytes) note_in_place(item, site, kind, extent, offset, bytes, ORDINARY_GRANULE_BITS)
  if (!(item->launch->checks->traits & TRAIT_NOTES_BLOCKS)) return false;
  if (bytes != WORD_BYTES) return NOTE(kind, bytes);
  return kind == ACCESS_READ    ? NOTE(ACCESS_READ, WORD_BYTES)
         : kind == ACCESS_WRITE ? NOTE(ACCESS_WRITE, WORD_BYTES)
                                : NOTE(kind, WORD_BYTES);
}

static __attribute__((noinline)) void visit_lanes(struct item *item, struct message *message) {
  struct access run = {0}; /* consecutive lanes are tracked at once */
  FOR_EACH_LANE(access) {
    if (!access.extent->may_race || !is_placed(access.extent) || !clip(&access)) continue;
    if (continues(&run, &access)) {
      run.bytes += access.bytes;
      continue;
    }
    if (run.bytes) visit_access(&run);
    run = access;
  }
  if (run.bytes) visit_access(&run);
}

void judge_races(struct item *item, struct message *message, const int64_t *) {
  bool is_block =
      (item->launch->checks->traits & (TRAIT_NOTES_BLOCKS | TRAIT_IS_ORDINARY)) == TRAIT_NOTES_BLOCKS &&
      message->lanes == 1 && message->enabled[0] && message->extent->may_race;
  if (!is_block || !note_in_place(item, message->site, message->kind, message->extent, message->addresses[0],
                                  message->bytes, GRANULE_BITS))
    visit_lanes(item, message);
}
