/* Findings about a shape rather than an address: regions of a vector, and 2D surfaces. */
#include <inttypes.h>
#include <stdlib.h>

#include "checked.h"

static const char *access_name(uint32_t kind) { return kind == WRITE ? "write" : "read"; }

/* Each of the region's lanes has an index into a vector of `length` elements. */
ESIMD_EXPORT void esimd_host_report_region(struct item *item, uint32_t site, uint32_t kind, uint32_t lanes,
                                           uint32_t element_bytes, uint32_t length, const int32_t *indices,
                                           const uint8_t *is_outside) {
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
  free(details);
  free(message);
}

/* The quantities and relations of the rules in surfaces.py. */
static const char *const QUANTITIES[] = {"base address", "width in bytes", "height", "pitch in bytes",
                                         "block's x in bytes"};
static const char *const RELATIONS[] = {"at least", "at most", "a multiple of"};

ESIMD_EXPORT void esimd_host_report_surface(struct item *item, uint32_t site, uint32_t kind, uint32_t bytes,
                                            uint32_t quantity, int64_t value, uint32_t relation,
                                            int64_t limit) {
  if (count_repeat(item, site, "invalid-2d-surface")) return;
  char *spelled = format(quantity == 0 ? "%#" PRIx64 : "%" PRId64, value);
  char *message = format("2D block %s of %u bytes: the %s is %s, and must be %s %" PRId64, access_name(kind),
                         bytes, QUANTITIES[quantity], spelled, RELATIONS[relation], limit);
  char *details = format("\"access\": \"%s\", \"size\": %u, \"quantity\": \"%s\", \"value\": %" PRId64
                         ", \"must_be\": \"%s\", \"limit\": %" PRId64,
                         access_name(kind), bytes, QUANTITIES[quantity], value, RELATIONS[relation], limit);
  report(item, site, "invalid-2d-surface", message, details);
  free(details);
  free(message);
  free(spelled);
}
