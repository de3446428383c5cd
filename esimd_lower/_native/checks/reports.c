/* Words each finding about an access, and gives the same facts as JSON. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "checked.h"

const char *const ACCESS_NAMES[ACCESS_KINDS] = {"read", "write", "atomic read", "atomic write"};

static const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

static const char *kind_name(const struct extent *extent) {
  static const char *const NAMES[] = {[EXTENT_PRIVATE] = "private variable",
                                      [EXTENT_VARIABLE] = "global variable",
                                      [EXTENT_USM] = "USM allocation",
                                      [EXTENT_BUFFER] = "buffer",
                                      [EXTENT_LOCAL_ACCESSOR] = "local accessor",
                                      [EXTENT_SLM] = "SLM"};
  return NAMES[extent->kind];
}

static char *extent_words(const struct extent *extent) {
  uint64_t size = extent->size;
  if (extent->kind == EXTENT_SLM) return format("SLM of %" PRIu64 " byte%s", size, plural(size));
  if (extent->name && !strcmp(extent->usm_kind, "tensor"))
    return format("a tensor of %s, whose storage has %" PRIu64 " byte%s", extent->name, size, plural(size));
  if (extent->name)
    return format("the region '%s' of %" PRIu64 " byte%s at %#" PRIx64, extent->name, size, plural(size),
                  extent->start);
  if (extent->kind == EXTENT_USM)
    return format("a %s USM allocation of %" PRIu64 " byte%s at %#" PRIx64, extent->usm_kind, size,
                  plural(size), extent->start);
  char *words = format("a %s of %" PRIu64 " byte%s", kind_name(extent), size, plural(size));
  if (extent->kind != EXTENT_BUFFER && extent->kind != EXTENT_LOCAL_ACCESSOR) return words;
  char *whole = format("%s (argument %u)", words, extent->argument);
  free(words);
  return whole;
}

static char *extent_json(const struct extent *extent) {
  char *own = extent->kind == EXTENT_USM
                  ? format(", \"usm\": \"%s\", \"address\": %" PRIu64, extent->usm_kind, extent->start)
              : extent->kind == EXTENT_BUFFER || extent->kind == EXTENT_LOCAL_ACCESSOR
                  ? format(", \"argument\": %u", extent->argument)
                  : format("%s", "");
  char *name = extent->name ? json_string(extent->name) : NULL;
  char *json = format("{\"kind\": \"%s\", \"size\": %" PRIu64 "%s%s%s}", kind_name(extent), extent->size, own,
                      name ? ", \"name\": " : "", name ?: "");
  free(own), free(name);
  return json;
}

/* `problem` goes on from "read of 4 bytes at ...", and `details` from a JSON member. Both are freed. */
static void report_access(const struct access *access, uint32_t other_site, const char *kind,
                          uint64_t first_bad_byte, char *problem, char *details) {
  const struct extent *extent = access->extent;
  char *place, *place_json;
  if (extent->kind == EXTENT_UNKNOWN || extent->kind == EXTENT_NOT_USM) {
    place = format("address 0x%" PRIx64, access->address);
    place_json = format("\"address\": %" PRIu64, access->address);
  } else {
    char *words = extent_words(extent), *json = extent_json(extent);
    int64_t offset = access->address - extent->start;
    place = format("offset %" PRId64 " of %s", offset, words);
    place_json = format("\"offset\": %" PRId64 ", \"allocation\": %s", offset, json);
    free(words);
    free(json);
  }
  const char *name = ACCESS_NAMES[access->kind];
  uint64_t lane = access->lane + (first_bad_byte - access->address) / access->bytes_of_lane;
  char *message =
      format("%s of %" PRIu64 " byte%s at %s%s", name, access->bytes, plural(access->bytes), place, problem);
  char *json =
      format("\"access\": \"%s\", \"size\": %" PRIu64 ", \"lane\": %" PRIu64 ", %s%s%s", name, access->bytes,
             lane, place_json, details ? details : "", access->is_withheld ? ", \"withheld\": true" : "");
  report_pair(access->item, access->site, other_site, kind, message, json);
  char *texts[] = {place, place_json, problem, details};
  for (size_t i = 0; i < LENGTH(texts); i++) free(texts[i]);
}

/* A withheld access is no repeat of one that went ahead, so it is counted as a pair with no other site. */
static uint32_t partner(const struct access *access) { return access->is_withheld ? NO_SITE : access->site; }

static bool is_repeat(const struct access *access, const char *kind) {
  return count_repeated_pair(access->item, access->site, partner(access), kind);
}

static void report_at_start(const struct access *access, const char *kind, char *problem, char *details) {
  report_access(access, partner(access), kind, access->address, problem, details);
}

void report_outside(const struct access *access) {
  const char *kind = "out-of-bounds";
  if (is_repeat(access, kind)) return;
  int64_t offset = access->address - access->extent->start;
  uint64_t size = access->extent->size, distance = offset < 0 ? -offset : offset + access->bytes - size;
  char *problem = format(offset < 0 ? ": it starts %" PRIu64 " byte%s before the start"
                                    : ": it ends %" PRIu64 " byte%s past the end",
                         distance, plural(distance));
  char *details =
      format(", \"%s\": %" PRIu64, offset < 0 ? "bytes_before_start" : "bytes_past_end", distance);
  uint64_t first_bad_byte = (uint64_t)offset < size ? access->extent->start + size : access->address;
  report_access(access, partner(access), kind, first_bad_byte, problem, details);
}

void report_freed(const struct access *access) {
  const char *kind = "use-after-free";
  if (!is_repeat(access, kind)) report_at_start(access, kind, format(", which has been freed"), NULL);
}

void report_not_usm(const struct access *access) {
  const char *kind = "not-usm";
  if (is_repeat(access, kind)) return;
  const char *what = access->address < NEIGHBOURHOOD
                         ? "a null pointer, outside all USM allocations and buffers"
                         : "host memory that is not USM, so a GPU cannot reach it";
  report_at_start(access, kind, format(": %s", what), NULL);
}

void report_foreign(const struct access *access) {
  if (!is_repeat(access, "not-usm"))
    report_at_start(access, "not-usm", format(", which belongs to another context than the queue's"), NULL);
}

void report_beyond_range(const struct access *access) {
  const char *kind = WARNING("out-of-bounds");
  const struct extent *extent = access->extent;
  if (is_repeat(access, kind)) return;
  report_at_start(access, kind,
                  format(": its accessor's range is bytes %" PRIu64 " to %" PRIu64 "%s", extent->range_start,
                         extent->range_end - 1,
                         extent->range_start ? ", and ESIMD ignores an accessor's offset" : ""),
                  NULL);
}

void report_huge_surface(const struct access *access) {
  const char *kind = "wrapped-offset";
  if (!is_repeat(access, kind))
    report_at_start(access, kind, format(": that is too large for a surface, whose offsets have 32 bits"),
                    NULL);
}

void report_uninitialized(const struct access *access, uint64_t address, const char *problem, char *details) {
  if (is_repeat(access, "uninitialized")) free(details);
  else report_access(access, access->site, "uninitialized", address, format(": %s", problem), details);
}

void report_misaligned(const struct access *access, uint32_t alignment, bool is_needed) {
  const char *kind = is_needed ? "misaligned" : WARNING("misaligned");
  if (is_repeat(access, kind)) return;
  uint64_t excess = access->address % alignment;
  report_at_start(access, kind,
                  format(": it %s %u-byte alignment, and is %" PRIu64 " byte%s past that",
                         is_needed ? "needs" : "promises", alignment, excess, plural(excess)),
                  format(", \"alignment\": %u, \"bytes_past_alignment\": %" PRIu64, alignment, excess));
}

void report_wrapped(const struct access *access, int64_t true_offset) {
  const char *kind = "wrapped-offset";
  if (is_repeat(access, kind)) return;
  report_at_start(access, kind,
                  format(": its 32-bit offset wrapped, and in 64 bits would be %" PRId64, true_offset),
                  format(", \"true_offset\": %" PRId64, true_offset));
}

static char *other_item_json(const struct item *item, const struct earlier_access *earlier) {
  uint64_t group[3], local[3], global[3], groups = earlier->group, locals = earlier->local;
  for (int d = 0; d < 3; d++) {
    group[d] = groups % item->launch->group_count[d], groups /= item->launch->group_count[d];
    local[d] = locals % item->launch->local_size[d], locals /= item->launch->local_size[d];
    global[d] = item->global_id[d] + (group[d] - item->group_id[d]) * item->launch->local_size[d] + local[d] -
                item->local_id[d];
  }
  return ids_json(global, local, group);
}

void report_race(const struct access *access, uint64_t address, const struct earlier_access *earlier,
                 enum race race) {
  static const char *const PROBLEMS[] = {
      [HARMFUL] = ": nothing orders it with another work-item's %s",
      [SAME_BYTES] = ": nothing orders it with another work-item's %s of the same bytes",
      [UNFENCED] = ": no fence stands between another work-item's %s and its barrier's signal"};
  const char *kind = race == HARMFUL ? "data-race" : WARNING("data-race");
  const struct item *item = access->item;
  if (count_repeated_pair(item, access->site, earlier->site, kind)) return;
  const char *name = ACCESS_NAMES[earlier->kind];
  char *ids = other_item_json(item, earlier);
  uint32_t fence = earlier->group == linear(item->group_id, item->launch->group_count)
                       ? NO_SITE
                       : item->launch->checks->narrow_fence;
  char *details =
      format(", \"other\": {\"access\": \"%s\", \"size\": %u, \"site\": %s, \"site_number\": %u, %s}%s%s",
             name, earlier->bytes, site_json(item->launch, earlier->site), earlier->site, ids,
             fence == NO_SITE ? "" : ", \"fence\": ", fence == NO_SITE ? "" : site_json(item->launch, fence));
  report_access(access, earlier->site, kind, address, format(PROBLEMS[race], name), details);
  free(ids);
}
