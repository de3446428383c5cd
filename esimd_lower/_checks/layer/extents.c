/* Which memory each of a launch's pointers may reach. */
#include <search.h>
#include <stdlib.h>

#include "checked.h"

/* A pointer that a kernel has from the start, or a place-holder for an argument that is no pointer. */
struct root {
  uint64_t address;
  uint64_t is_written;
};

static struct extent of_allocation(const struct allocation *allocation) {
  return (struct extent){.kind = USM,
                         .start = allocation->start,
                         .size = allocation->size,
                         .usm_kind = allocation->kind,
                         .freed = allocation->freed};
}

/* A pointer just past the end still belongs to its allocation. */
static struct extent of_pointer(uint64_t address) {
  struct allocation found;
  if (find_allocation(address, &found) && address - found.start <= found.size) return of_allocation(&found);
  return (struct extent){.kind = NOT_USM};
}

static struct extent of_argument(const struct argument *argument, uint32_t index, uint64_t address) {
  struct extent extent = {.kind = BUFFER, .size = argument->size, .argument = index};
  if (argument->kind == ARGUMENT_VALUE) return (struct extent){.kind = UNKNOWN};
  if (argument->kind == ARGUMENT_SURFACE) extent.base = address;
  else if (argument->kind == ARGUMENT_LOCAL) extent.kind = LOCAL_ACCESSOR, extent.start = argument->address;
  else if (argument->is_buffer) extent.start = address;
  else return of_pointer(address);
  return extent;
}

static bool overlap(const struct extent *a, const struct extent *b) {
  uint64_t first = a->base + a->start, second = b->base + b->start;
  return first < second + b->size && second < first + a->size;
}

/* Memory that nothing in the kernel can write to has no races, which spares the tracking of most inputs. */
static bool may_be_written(const struct checks *checks, const struct extent *extent) {
  if (is_slm(extent) || checks->traits & WRITES_ANYWHERE) return true;
  for (uint32_t i = 0; i < checks->extent_count; i++) {
    const struct extent *other = &checks->extents[i];
    if (checks->is_written[i] && (other->kind == NOT_USM || other->freed || overlap(other, extent)))
      return true;
  }
  return false;
}

static void set_limits(const struct checks *checks, struct extent *extent) {
  if (extent->freed) return;
  extent->may_race = checks->finds_races && may_be_written(checks, extent);
  extent->readable = extent->may_race ? 0 : extent->size;
  extent->writable = checks->finds_races ? 0 : extent->size;
}

static struct checks *create_checks(const struct launch *launch, const struct root *roots, uint32_t count,
                                    uint32_t traits) {
  static _Atomic uint64_t serials;
  struct checks *checks = allocate(1, sizeof *checks);
  checks->serial = ++serials;
  checks->traits = traits;
  checks->finds_races = launch->check == CHECK_RACES;
  checks->races = checks->finds_races ? create_races() : NULL;
  pthread_mutex_init(&checks->lock, NULL);
  checks->extent_count = FIRST_ARGUMENT_EXTENT + count;
  checks->extents = allocate(checks->extent_count, sizeof *checks->extents);
  checks->is_written = allocate(checks->extent_count, sizeof *checks->is_written);
  checks->extents[SLM_EXTENT] = (struct extent){.kind = SLM, .size = launch->slm_size};
  for (uint32_t i = 0; i < count; i++) {
    uint64_t address = roots[i].address;
    checks->extents[FIRST_ARGUMENT_EXTENT + i] =
        i < launch->argument_count ? of_argument(&launch->arguments[i], i, address) : of_pointer(address);
    checks->is_written[FIRST_ARGUMENT_EXTENT + i] = roots[i].is_written;
  }
  for (uint32_t i = 0; i < checks->extent_count; i++) set_limits(checks, &checks->extents[i]);
  return checks;
}

/* Called by work-items that find `launch->checks` unset. Only a kernel knows where its buffers are. */
ESIMD_EXPORT struct checks *esimd_host_begin_checks(struct item *item, const struct root *roots,
                                                    uint32_t count, uint32_t traits) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  struct launch *launch = item->launch;
  pthread_mutex_lock(&lock);
  if (!launch->checks)
    __atomic_store_n(&launch->checks, create_checks(launch, roots, count, traits), __ATOMIC_RELEASE);
  pthread_mutex_unlock(&lock);
  return launch->checks;
}

void checks_end_launch(struct launch *launch) {
  struct checks *checks = launch->checks;
  if (!checks) return;
  for (struct worker *worker = checks->workers, *next; worker; worker = next) {
    next = worker->next;
    tdestroy(worker->found_extents, free);
    if (worker->races) destroy_group_races(worker->races);
    free(worker);
  }
  if (checks->races) destroy_races(checks->races);
  pthread_mutex_destroy(&checks->lock);
  free(checks->extents);
  free(checks->is_written);
  free(checks);
}

static struct worker *enrol_worker(struct checks *checks) {
  pthread_mutex_lock(&checks->lock);
  struct worker *worker = checks->workers;
  while (worker && !pthread_equal(worker->thread, pthread_self())) worker = worker->next;
  if (!worker) {
    worker = allocate(1, sizeof *worker);
    *worker = (struct worker){.next = checks->workers, .thread = pthread_self()};
    checks->workers = worker;
  }
  pthread_mutex_unlock(&checks->lock);
  return worker;
}

struct worker *this_worker(struct checks *checks) {
  static _Thread_local struct {
    uint64_t serial;
    struct worker *worker;
  } last;
  if (last.serial != checks->serial) last.serial = checks->serial, last.worker = enrol_worker(checks);
  return last.worker;
}

/* Extents that overlap are equal, so a search for one byte finds its allocation. */
static int compare(const void *left, const void *right) {
  const struct extent *a = left, *b = right;
  return overlap(a, b) ? 0 : a->start < b->start ? -1 : 1;
}

static const struct extent *keep_extent(struct checks *checks, const struct allocation *allocation) {
  struct extent *extent = allocate(1, sizeof *extent);
  *extent = of_allocation(allocation);
  set_limits(checks, extent);
  struct extent **kept = tsearch(extent, &this_worker(checks)->found_extents, compare);
  if (!kept) die("out of memory");
  if (*kept != extent) free(extent);
  return *kept;
}

const struct extent *extent_near(const struct item *item, uint64_t address, uint64_t reach) {
  struct allocation found;
  if (!find_allocation(address, &found)) return NULL;
  bool is_near = address - (found.start - reach) < found.size + 2 * reach;
  return is_near ? keep_extent(item->launch->checks, &found) : NULL;
}

static const struct extent *buffer_at(const struct launch *launch, uint64_t address) {
  const struct extent *arguments = ((struct checks *)launch->checks)->extents + FIRST_ARGUMENT_EXTENT;
  const struct extent *largest = NULL; /* a sub-buffer lies inside its parent */
  for (const struct extent *extent = arguments; extent < arguments + launch->argument_count; extent++)
    if (extent->kind == BUFFER && extent->start && holds(extent, address, 1))
      if (!largest || extent->size > largest->size) largest = extent;
  return largest;
}

const struct extent *extent_at(const struct item *item, uint64_t address, const struct extent *variables) {
  struct worker *worker = this_worker(item->launch->checks);
  if (worker->last_found && holds(worker->last_found, address, 1)) return worker->last_found;
  for (; variables && variables->kind != UNKNOWN; variables++)
    if (holds(variables, address, 1)) return variables;
  const struct extent *extent = buffer_at(item->launch, address);
  if (!extent) {
    struct extent **kept =
        tfind(&(struct extent){.start = address, .size = 1}, &worker->found_extents, compare);
    extent = kept ? *kept : extent_near(item, address, 0);
  }
  return worker->last_found = extent;
}

/* For a pointer that the kernel reads from memory. Variables lie side by side, so a pointer to the end of one
   looks like a pointer to the next: they are told apart only by the address of each access. */
ESIMD_EXPORT const struct extent *esimd_host_find_extent(struct item *item, uint64_t pointer,
                                                         const struct extent *variables) {
  static const struct extent unknown = {.kind = UNKNOWN}, not_usm = {.kind = NOT_USM};
  const struct extent *extent = extent_at(item, pointer, variables);
  if (!extent) extent = extent_at(item, pointer - 1, variables);
  if (!extent) return &not_usm;
  return extent->kind == USM || extent->kind == BUFFER ? extent : &unknown;
}
