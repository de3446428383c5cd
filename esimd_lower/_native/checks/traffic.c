/* Counts for --profile. Caches have lines of 64 bytes, and SLM is taken to have 16 banks of 4 bytes. */
#include "checks/checks.h"

enum { LINE_BYTES = 64, BANKS = 16, BANK_BYTES = 4 };

struct units {
  uint64_t first, last;
};

/* Returns how many different units the spans cover, and counts them by bank. */
static uint64_t count_units(struct units *spans, size_t count, uint64_t banks[BANKS]) {
  uint64_t total = 0, next = 0;
  qsort(spans, count, sizeof *spans, by_start);
  for (const struct units *span = spans; span < spans + count; span++)
    for (next = span->first > next ? span->first : next; next <= span->last; next++)
      total++, banks[next % BANKS]++;
  return total;
}

void judge_traffic(struct item *item, struct message *message, const int64_t *) {
  struct units spans[message->lanes];
  uint64_t bytes = 0, banks[BANKS] = {0}, busiest = 0;
  size_t count = 0;
  bool in_slm = false;
  FOR_EACH_LANE(access) {
    if (!access.bytes) continue;
    uint64_t unit = (in_slm = is_slm(access.extent)) ? BANK_BYTES : LINE_BYTES;
    spans[count++] = (struct units){access.address / unit, (access.address + access.bytes - 1) / unit};
    bytes += access.bytes;
  }
  uint64_t units = count_units(spans, count, banks);
  for (int bank = 0; bank < BANKS; bank++) busiest = banks[bank] > busiest ? banks[bank] : busiest;
  report(item, message->site,
         in_slm ? FINDING(TRAFFIC, .executions = 1, .bytes = bytes, .slm_bytes = bytes,
                          .bank_conflicts = busiest - (units + BANKS - 1) / BANKS)
                : FINDING(TRAFFIC, .executions = 1, .bytes = bytes, .cache_lines = units));
}

void count_executed(struct item *item, const uint64_t *rows, uint32_t count) {
  for (const uint64_t *row = rows; row < rows + 3 * count; row += 3)
    if (row[1]) report(item, row[0], FINDING(TRAFFIC, .instructions = row[1], .messages = row[2]));
}
