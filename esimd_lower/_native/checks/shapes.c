/* Findings about a shape rather than an address: regions of a vector, named barriers and 2D surfaces. */
#include <inttypes.h>

#include "checked.h"

static const char *access_name(uint32_t kind) { return kind == ACCESS_WRITE ? "write" : "read"; }

/* Each of the region's lanes has an index into a vector of `length` elements. */
void report_region(struct item *item, uint32_t site, uint32_t kind, uint32_t lanes, uint32_t element_bytes,
                   uint32_t length, const int32_t *indices, const uint8_t *is_outside) {
  if (count_repeat(item, site, "region-out-of-bounds")) return;
  uint32_t lane = 0;
  while (!is_outside[lane]) lane++;
  int32_t index = indices[lane];
  char *message =
      format("%s of %u bytes: a region of %u element%s leaves its vector of %u, and reaches "
             "element %d",
             access_name(kind), lanes * element_bytes, lanes, lanes == 1 ? "" : "s", length, index);
  char *details =
      format("\"access\": \"%s\", \"size\": %u, \"lane\": %u, \"element\": %d, "
             "\"allocation\": {\"kind\": \"vector\", \"size\": %u, \"elements\": %u}",
             access_name(kind), lanes * element_bytes, lane, index, length * element_bytes, length);
  report(item, site, "region-out-of-bounds", message, details);
}

/* The back end rounds up the number that is asked for, which forgives some. */
void check_reservation(struct item *item, uint32_t site, uint32_t id, uint32_t reserved, uint32_t granted) {
  if (id >= reserved && id < BARRIER_COUNT)
    report(item, site, id < granted ? WARNING("invalid-barrier") : "invalid-barrier",
           format("named barrier %u is signalled, but the kernel reserves only %u", id, reserved), NULL);
}

void judge_2d_surface(struct item *item, struct message *block, const int64_t *facts) {
  static const char *const QUANTITIES[] = {[QUANTITY_BASE] = "base address",
                                           [QUANTITY_WIDTH] = "width in bytes",
                                           [QUANTITY_HEIGHT] = "height",
                                           [QUANTITY_PITCH] = "pitch in bytes",
                                           [QUANTITY_X] = "block's x in bytes"};
  static const char *const RELATIONS[] = {[RELATION_AT_LEAST] = "at least",
                                          [RELATION_AT_MOST] = "at most",
                                          [RELATION_MULTIPLE_OF] = "a multiple of"};
  if (count_repeat(item, block->site, "invalid-2d-surface")) return;
  const char *name = access_name(block->kind), *quantity = QUANTITIES[facts[0]],
             *relation = RELATIONS[facts[2]];
  int64_t value = facts[1], limit = facts[3], bytes = facts[4];
  char *spelled = format(facts[0] == QUANTITY_BASE ? "%#" PRIx64 : "%" PRId64, value);
  report(item, block->site, "invalid-2d-surface",
         format("2D block %s of %" PRId64 " bytes: the %s is %s, and must be %s %" PRId64, name, bytes,
                quantity, spelled, relation, limit),
         format("\"access\": \"%s\", \"size\": %" PRId64 ", \"quantity\": \"%s\", \"value\": %" PRId64
                ", \"must_be\": \"%s\", \"limit\": %" PRId64,
                name, bytes, quantity, value, relation, limit));
  free(spelled);
}
