/* Findings about a shape rather than an address: regions of a vector, named barriers and 2D surfaces. */
#include "checks/checks.h"

/* Each of the region's lanes has an index into a vector of `length` elements. */
void report_region(struct item *item, uint32_t site, uint32_t kind, uint32_t lanes, uint32_t element_bytes,
                   uint32_t length, const int32_t *indices, const uint8_t *is_outside) {
  uint32_t lane = 0;
  while (!is_outside[lane]) lane++;
  struct finding finding = FINDING(REGION, lanes, length, element_bytes, .element = indices[lane]);
  finding.own.access = kind, finding.lane = lane;
  report(item, site, finding);
}

/* The back end rounds up the number that is asked for, which forgives some. */
void check_reservation(struct item *item, uint32_t site, uint32_t id, uint32_t reserved, uint32_t granted) {
  if (id < reserved || id >= BARRIER_COUNT) return;
  struct finding finding = FINDING(UNRESERVED_BARRIER, id, reserved);
  finding.is_warning = id < granted;
  report(item, site, finding);
}

void judge_2d_surface(struct item *item, struct message *block, const int64_t *facts) {
  struct finding finding = FINDING(SURFACE_RULE, facts[0], facts[1], facts[2], facts[3], facts[4]);
  finding.own.access = block->kind;
  finding.is_warning = item->launch->command->code->traits & TRAIT_IS_HANDWRITTEN &&
                       facts[0] == QUANTITY_WIDTH && facts[2] == RELATION_AT_LEAST;
  report(item, block->site, finding);
}
