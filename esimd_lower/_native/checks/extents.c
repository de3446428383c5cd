/* Which memory each of a launch's pointers may reach. */
#include <search.h>
#include <string.h>

#include "checked.h"

static struct extent of_allocation(const struct launch *launch, const struct allocation *allocation) {
  return (struct extent){.kind = EXTENT_USM,
                         .start = allocation->start,
                         .size = allocation->size,
                         .usm_kind = allocation->kind,
                         .name = allocation->name,
                         .is_foreign = allocation->context && allocation->context != launch->command->context,
                         .freed = allocation->freed};
}

/* A pointer just past the end still belongs to its allocation. */
static struct extent of_pointer(const struct launch *launch, uint64_t address) {
  struct allocation found;
  if (!find_allocation(address, &found) || address - found.start > found.size)
    return (struct extent){.kind = EXTENT_NOT_USM};
  struct extent extent = of_allocation(launch, &found);
  narrow_to_slice(&extent, address);
  return extent;
}

static struct extent of_argument(const struct launch *launch, uint32_t index) {
  const struct argument *argument = &launch->arguments[index];
  uint64_t address = argument->address;
  struct extent extent = {.kind = EXTENT_BUFFER, .size = argument->size, .argument = index};
  if (argument->range_start || argument->range_end < argument->size)
    extent.range_start = argument->range_start, extent.range_end = argument->range_end;
  if (argument->kind == ARGUMENT_VALUE || argument->kind == ARGUMENT_IMAGE)
    return (struct extent){.kind = EXTENT_UNKNOWN};
  if (argument->kind == ARGUMENT_SURFACE) extent.base = address;
  else if (argument->kind == ARGUMENT_LOCAL) extent.kind = EXTENT_LOCAL_ACCESSOR, extent.start = address;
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
        (other->kind == EXTENT_NOT_USM || other->freed || overlap(other, extent)))
      return true;
  }
  return false;
}

/* Nor has memory of which each work-item reaches only its own part. `_checks/strides.py` has the argument. */
static bool is_divided(const struct launch *launch, const struct extent *extent) {
  const struct code *code = launch->command->code;
  uint64_t count = launch->global_size[0], stride = 0;
  bool has_groups_of_one = launch->local_size[0] == 1 && !launch->global_offset[0];
  if (code->traits & TRAIT_WRITES_ANYWHERE || launch->global_size[1] * launch->global_size[2] > 1)
    return false;
  for (uint32_t i = 0; i < code->root_count; i++) {
    const struct extent *other = &launch->extents[FIRST_ARGUMENT_EXTENT + i];
    if (other == extent)
      stride = has_groups_of_one || !code->roots[i].needs_groups_of_one ? code->roots[i].stride : 0;
    else if (other->kind == EXTENT_NOT_USM || other->freed || overlap(other, extent)) return false;
  }
  return stride && count <= (UINT64_C(1) << 32) / stride;
}

/* An extent that is empty or freed stands for whatever the address turns out to be in. */
static void set_limits(const struct launch *launch, struct extent *extent) {
  extent->may_be_written = extent->freed || may_be_written(launch, extent);
  extent->may_race = launch->command->check & CHECK_RACES && extent->may_be_written &&
                     !(is_placed(extent) && extent->size && is_divided(launch, extent));
  bool is_huge = extent->base && extent->size > UINT64_C(1) << 32;
  extent->limit = extent->freed || extent->is_foreign || extent->range_end || is_huge ? 0 : extent->size;
  extent->is_noted =
      launch->command->check & CHECK_RACES && launch->command->task && extent->kind != EXTENT_BUFFER;
}

void checks_begin_launch(struct launch *launch) {
  const struct command *command = launch->command;
  uint32_t count = FIRST_ARGUMENT_EXTENT + command->code->root_count;
  launch->checks = duplicate(&(struct checks){.traits = command->code->traits}, sizeof(struct checks));
  launch->extents = allocate(count + 1, sizeof *launch->extents);
  launch->extents[SLM_EXTENT] = (struct extent){.kind = EXTENT_SLM, .size = launch->slm_size};
  launch->extents[count].kind = EXTENT_NOT_USM; /* for `find_extent` */
  for (uint32_t i = 0; i < command->code->root_count; i++) {
    const struct root *root = &command->code->roots[i];
    const struct argument *argument = &launch->arguments[root->argument];
    uint64_t member = 0;
    if (i >= command->argument_count)
      memcpy(&member, (char *)argument->address + root->offset, sizeof member);
    launch->extents[FIRST_ARGUMENT_EXTENT + i] =
        i < command->argument_count ? of_argument(launch, i) : of_pointer(launch, member);
  }
  for (uint32_t i = 0; i <= count; i++) set_limits(launch, &launch->extents[i]);
  if (command->check & CHECK_RACES) launch->checks->races = create_races();
  if (command->check & CHECK_UNINIT) begin_shadows(launch);
  launch->checks->narrow_fence = NO_SITE;
  if (command->is_rerun) return;
  count_launch(command->findings, "checked", command->name);
  if (command->code->traits & TRAIT_IS_BINARY) count_launch(command->findings, "binary", command->name);
}

void checks_begin_group(const struct item *item) {
  const struct command *command = item->launch->command;
  uint64_t size = command->code->traits & TRAIT_SIZES_SLM ? command->slm_limit : command->slm_size;
  if (command->check & CHECK_UNINIT && item->slm)
    mark_shadow(NULL, (uintptr_t)item->slm, size, NEVER_WRITTEN);
  if (command->journal && item->slm) memset(item->slm, command->is_rerun ? command->seed * 0x9d : 0, size);
}

void checks_end_launch(struct launch *launch) {
  if (launch->checks->footprint) hand_over_footprint(launch);
  if (launch->checks->races) destroy_races(launch->checks->races);
  free(launch->extents);
  free(launch->checks);
}

struct group_checks *checks_of(const struct item *item) {
  return item->group->checks ?: (item->group->checks = allocate(1, sizeof(struct group_checks)));
}

void checks_end_group(struct group *group) {
  tdestroy(group->checks->found_extents, free);
  if (group->checks->races) destroy_group_races(group->checks->races);
  if (group->checks->trail) collect_trail(group->items->item.launch, group->checks->trail);
  free(group->checks->origins);
  free(group->checks);
}

/* Extents that overlap are equal, so a search for one byte finds its allocation. */
static int compare(const void *left, const void *right) {
  const struct extent *a = left, *b = right;
  return overlap(a, b) ? 0 : a->start < b->start ? -1 : 1;
}

static const struct extent *keep_extent(const struct item *item, const struct allocation *allocation) {
  struct extent *extent = allocate(1, sizeof *extent);
  *extent = of_allocation(item->launch, allocation);
  set_limits(item->launch, extent);
  struct extent **kept = tsearch(extent, &checks_of(item)->found_extents, compare);
  if (!kept) die("out of memory");
  if (*kept != extent) free(extent);
  return *kept;
}

const struct extent *extent_near(const struct item *item, uint64_t address, uint64_t reach) {
  struct allocation found;
  if (!find_allocation(address, &found)) return NULL;
  bool is_near = address - (found.start - reach) < found.size + 2 * reach;
  return is_near ? keep_extent(item, &found) : NULL;
}

static const struct extent *buffer_at(const struct launch *launch, uint64_t address) {
  const struct extent *arguments = launch->extents + FIRST_ARGUMENT_EXTENT;
  const struct extent *largest = NULL; /* a sub-buffer lies inside its parent */
  for (const struct extent *extent = arguments; extent < arguments + launch->command->argument_count;
       extent++)
    if (extent->kind == EXTENT_BUFFER && extent->start && holds(extent, address, 1))
      if (!largest || extent->size > largest->size) largest = extent;
  return largest;
}

const struct extent *surface_at(const struct launch *launch, uint64_t address) {
  for (uint32_t i = 0; i < launch->command->argument_count; i++) {
    const struct extent *extent = &launch->extents[FIRST_ARGUMENT_EXTENT + i];
    if (extent->base && address - extent->base < extent->size) return extent;
  }
  return NULL;
}

const struct extent *extent_at(const struct item *item, uint64_t address, const struct extent *variables) {
  struct group_checks *own = checks_of(item);
  if (own->last_found && holds(own->last_found, address, 1)) return own->last_found;
  for (; variables && variables->kind != EXTENT_UNKNOWN; variables++)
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
  return extent->kind == EXTENT_USM || extent->kind == EXTENT_BUFFER ? extent
                                                                     : &launch->extents[UNKNOWN_EXTENT];
}
