/* Which memory each of a launch's pointers may reach. */
#include <search.h>

#include "checks/checks.h"

static struct extent of_allocation(const struct launch *launch, const struct allocation *allocation) {
  struct extent extent = {.is_foreign =
                              allocation->context && allocation->context != launch->command->context,
                          .is_freed = allocation->is_freed};
  memcpy(&extent, &allocation->memory, sizeof allocation->memory);
  return extent;
}

/* A pointer just past the end still belongs to its allocation. */
static struct extent of_pointer(const struct launch *launch, uint64_t address) {
  struct allocation found;
  if (!find_allocation(address, 1, &found)) return (struct extent){.kind = MEMORY_NOT_USM};
  narrow_to_slice(&found.memory, address);
  return of_allocation(launch, &found);
}

static struct extent of_argument(const struct launch *launch, uint32_t index) {
  const struct argument *argument = &launch->arguments[index];
  uint64_t address = argument->address;
  struct extent extent = {.kind = MEMORY_BUFFER, .size = argument->size, .argument = index};
  if (argument->range_start || argument->range_end < argument->size)
    extent.range_start = argument->range_start, extent.range_end = argument->range_end;
  if (argument->kind == ARGUMENT_VALUE) return (struct extent){.kind = MEMORY_UNKNOWN};
  if (argument->kind == ARGUMENT_IMAGE)
    extent = (struct extent){
        .kind = MEMORY_IMAGE, .base = address, .size = argument->rows * argument->pitch, .argument = index};
  else if (argument->kind == ARGUMENT_SURFACE) extent.base = address;
  else if (argument->kind == ARGUMENT_LOCAL) extent.kind = MEMORY_LOCAL_ACCESSOR, extent.start = address;
  else if (argument->memory) extent.start = address;
  else return of_pointer(launch, address);
  return extent;
}

static bool overlap(const struct extent *a, const struct extent *b) {
  uint64_t first = a->base + a->start, second = b->base + b->start;
  return first < second + b->size && second < first + a->size;
}

/* Memory that nothing in the kernel can write to has no races, which spares the tracking of most inputs. */
static bool may_be_written(const struct launch *launch, const struct extent *extent) {
  const struct code *code = launch->command->code;
  if (is_slm(extent) || !extent->size || code->traits & TRAIT_WRITES_ANYWHERE) return true;
  for (uint32_t i = 0; i < code->root_count; i++) {
    const struct extent *other = &launch->extents[FIRST_ARGUMENT_EXTENT + i];
    if (code->roots[i].is_written &&
        (other->kind == MEMORY_NOT_USM || other->is_freed || overlap(other, extent)))
      return true;
  }
  return false;
}

/* Nor has memory of which each work-item reaches only its own part. `_checks/strides.py` has the argument. */
static bool is_divided(const struct launch *launch, const struct extent *extent) {
  const struct code *code = launch->command->code;
  const struct root *own = NULL;
  if (code->traits & TRAIT_WRITES_ANYWHERE || launch->global_size[2] > 1) return false;
  for (uint32_t i = 0; i < code->root_count; i++) {
    const struct extent *other = &launch->extents[FIRST_ARGUMENT_EXTENT + i];
    if (other == extent) own = &code->roots[i];
    else if (is_slm(other) != is_slm(extent) && is_placed(other)) continue;
    else if (other->kind == MEMORY_NOT_USM || other->is_freed || overlap(other, extent)) return false;
  }
  if (!own || !own->stride ||
      (own->needs_groups_of_one && (launch->local_size[0] > 1 || launch->global_offset[0])))
    return false;
  const uint64_t limit = UINT64_C(1) << 32, rows = launch->global_size[1];
  uint32_t pitch = 1;
  if (own->pitch_argument != NO_ARGUMENT)
    memcpy(&pitch, (void *)launch->arguments[own->pitch_argument].address, sizeof pitch);
  pitch *= own->pitch;
  return rows > 1 ? pitch && launch->global_size[0] <= pitch / own->stride && rows <= limit / pitch
                  : launch->global_size[0] <= limit / own->stride;
}

/* An extent that is empty or freed stands for whatever the address turns out to be in. */
static void set_limits(const struct launch *launch, struct extent *extent) {
  extent->may_be_written = extent->is_freed || may_be_written(launch, extent);
  extent->may_race = launch->command->checks & CHECK_RACES && extent->may_be_written &&
                     !(is_placed(extent) && extent->size && is_divided(launch, extent));
  bool is_huge = extent->base && extent->size > UINT64_C(1) << 32;
  extent->limit = extent->is_freed || extent->is_foreign || extent->range_end || is_huge ? 0 : extent->size;
  extent->is_noted =
      launch->command->checks & CHECK_RACES && launch->command->task && extent->kind != MEMORY_BUFFER;
}

void find_extents(struct launch *launch) {
  const struct command *command = launch->command;
  uint32_t count = FIRST_ARGUMENT_EXTENT + command->code->root_count;
  launch->extents = allocate(count + 1, sizeof *launch->extents);
  launch->extents[SLM_EXTENT] = (struct extent){.kind = MEMORY_SLM, .size = launch->slm_size};
  launch->extents[count].kind = MEMORY_NOT_USM; /* for `find_extent` */
  for (uint32_t i = 0; i < command->code->root_count; i++) {
    const struct root *root = &command->code->roots[i];
    const struct argument *argument = &launch->arguments[root->argument];
    uint64_t member = 0;
    if (root->size) {
      launch->extents[FIRST_ARGUMENT_EXTENT + i] =
          (struct extent){root->offset, root->size, .kind = MEMORY_GROUP_VARIABLE};
      continue;
    }
    if (i >= command->kernel->facts.argument_count)
      memcpy(&member, (char *)argument->address + root->offset, sizeof member);
    launch->extents[FIRST_ARGUMENT_EXTENT + i] =
        i < command->kernel->facts.argument_count ? of_argument(launch, i) : of_pointer(launch, member);
  }
  for (uint32_t i = 0; i <= count; i++) set_limits(launch, &launch->extents[i]);
}

/* Extents that overlap are equal, so a search for one byte finds its allocation. */
static int compare(const void *left, const void *right) {
  const struct extent *a = left, *b = right;
  return overlap(a, b) ? 0 : a->start < b->start ? -1 : 1;
}

/* The USM allocation near `address`, or null if none is within `reach` bytes. */
static const struct extent *extent_near(const struct item *item, uint64_t address, uint64_t reach) {
  struct allocation found;
  if (!find_allocation(address, reach, &found)) return NULL;
  struct extent *extent = allocate(1, sizeof *extent);
  *extent = of_allocation(item->launch, &found);
  set_limits(item->launch, extent);
  struct extent *kept = add_to_tree(&checks_of(item)->found_extents, extent, compare);
  if (kept != extent) free(extent);
  return kept;
}

static const struct extent *buffer_at(const struct launch *launch, uint64_t address) {
  const struct extent *arguments = launch->extents + FIRST_ARGUMENT_EXTENT;
  const struct extent *largest = NULL; /* a sub-buffer lies inside its parent */
  for (const struct extent *extent = arguments;
       extent < arguments + launch->command->kernel->facts.argument_count; extent++)
    if (extent->kind == MEMORY_BUFFER && extent->start && holds(extent, address, 1))
      if (!largest || extent->size > largest->size) largest = extent;
  return largest;
}

const struct extent *surface_at(const struct launch *launch, uint64_t address) {
  for (uint32_t i = 0; i < launch->command->kernel->facts.argument_count; i++) {
    const struct extent *extent = &launch->extents[FIRST_ARGUMENT_EXTENT + i];
    if (extent->base && address - extent->base < extent->size) return extent;
  }
  return NULL;
}

const struct extent *extent_at(const struct item *item, uint64_t address, const struct extent *variables) {
  struct group_checks *own = checks_of(item);
  if (own->last_found && holds(own->last_found, address, 1)) return own->last_found;
  for (; variables && variables->kind != MEMORY_UNKNOWN; variables++)
    if (holds(variables, address, 1)) return variables;
  const struct extent *extent = buffer_at(item->launch, address);
  if (!extent) {
    struct extent **kept = tfind(&(struct extent){.start = address, .size = 1}, &own->found_extents, compare);
    extent = kept ? *kept : extent_near(item, address, 0);
  }
  return own->last_found = extent;
}

/* For a pointer that the kernel reads from memory. Variables lie side by side, so a pointer to the end of one
   looks like a pointer to the next: they are told apart only by the address of each access. */
const struct extent *find_extent(struct item *item, uint64_t pointer, const struct extent *variables) {
  const struct launch *launch = item->launch;
  const struct extent *extent = extent_at(item, pointer, variables);
  if (!extent) extent = extent_at(item, pointer - 1, variables);
  if (!extent) return &launch->extents[FIRST_ARGUMENT_EXTENT + launch->command->code->root_count];
  return is_usm(extent) || extent->kind == MEMORY_BUFFER ? extent : &launch->extents[UNKNOWN_EXTENT];
}

/* Finds the extent by the address, where the pointer tells nothing. A pointer into nowhere or into freed
   memory may have been offset on purpose, so that it reaches a live allocation. */
void place_access(struct access *access, const struct extent *variables) {
  const struct item *item = access->item;
  const struct extent *found = extent_at(item, access->address, variables);
  if (!found && item->slm && access->address - (uintptr_t)item->slm < SLM_WINDOW) {
    access->address = (uint32_t)access->address;
    found = &item->launch->extents[SLM_EXTENT];
  }
  if (!found && access->extent->kind == MEMORY_UNKNOWN && variables)
    found = extent_near(item, access->address, NEIGHBOURHOOD);
  if (found) access->extent = found;
}
