/* Judges an operation whose result holds an infinity or a NaN: see numbers.py. */
#include <math.h>

#include "checks/checks.h"

enum { MOST_OVERFLOWS = 8, MOST_OPERANDS = 4 };

/* Of the group that a thread is running. */
struct overflows {
  uint32_t count;
  struct overflow {
    uint32_t site;
    struct item item;
    struct finding finding;
  } list[MOST_OVERFLOWS];
};

static const struct {
  int exponent_bits, mantissa_bits;
} FORMATS[] = {[FORMAT_HALF] = {5, 10}, [FORMAT_FLOAT] = {8, 23}, [FORMAT_DOUBLE] = {11, 52},
               [FORMAT_BF16] = {8, 7},  [FORMAT_BF8] = {5, 2},    [FORMAT_HF8] = {4, 3}};

static double number_at(const struct numbers *numbers, uint32_t lane) {
  int exponent_bits = FORMATS[numbers->format].exponent_bits, width = FORMATS[numbers->format].mantissa_bits;
  int size = (1 + exponent_bits + width) / 8, top = (1 << exponent_bits) - 1;
  uint64_t bits = 0;
  memcpy(&bits, (const char *)numbers->data + lane * size, size);
  uint64_t mantissa = bits & ((UINT64_C(1) << width) - 1);
  int exponent = bits >> width & top;
  double value = ldexp(mantissa | (uint64_t)(exponent > 0) << width, (exponent ?: 1) - top / 2 - width);
  if (exponent == top && (numbers->format != FORMAT_HF8 || mantissa == 7)) value = mantissa ? NAN : INFINITY;
  return bits >> (8 * size - 1) ? -value : value;
}

/* Whether an operand explains the result. The lowest float is a mask's usual stand-in for an infinity. */
static bool explains(double operand, double result) {
  return isnan(operand) ||
         (isinf(result) && (isinf(operand) || fabs(operand) == __FLT_MAX__ || fabs(operand) == __DBL_MAX__));
}

/* Finds the first lane that no operand explains. */
static struct finding examine(const struct numbers *listed, uint32_t count, bool is_lanewise) {
  bool has_nan = false, has_infinity = false;
  is_lanewise &= count <= 1 + MOST_OPERANDS;
  for (uint32_t i = 1; i < count; i++) is_lanewise &= listed[i].count == listed->count;
  for (uint32_t i = 1; !is_lanewise && i < count; i++)
    for (uint32_t lane = 0; lane < listed[i].count; lane++) {
      double operand = number_at(&listed[i], lane);
      has_nan |= isnan(operand), has_infinity |= isinf(operand);
    }
  for (uint32_t lane = 0, known = is_lanewise ? count - 1 : 0; lane < listed->count && !has_nan; lane++) {
    double result = number_at(listed, lane), operands[MOST_OPERANDS] = {0};
    bool is_explained = isfinite(result) || (has_infinity && isinf(result));
    for (uint32_t i = 0; !is_explained && i < known; i++)
      is_explained = explains(operands[i] = number_at(&listed[i + 1], lane), result);
    if (is_explained) continue;
    struct finding finding = {
        .problem = isnan(result) ? PROBLEM_NOT_A_NUMBER : PROBLEM_OVERFLOW,
        .is_warning = true,
        .lane = lane,
        .OVERFLOW = {.format = listed->format, .is_negative = result < 0, .operand_count = known}};
    memcpy(&finding.OVERFLOW.a, operands, sizeof operands);
    return finding;
  }
  return (struct finding){0};
}

static struct overflows *overflows_of(const struct item *item) {
  struct group_checks *own = checks_of(item);
  if (!own->overflows) own->overflows = allocate(1, sizeof *own->overflows);
  if (own->overflows->count && group_number(&own->overflows->list->item) != group_number(item))
    own->overflows->count = 0;
  return own->overflows;
}

void judge_numbers(struct item *item, uint32_t site, struct numbers *listed, uint32_t count,
                   uint32_t is_lanewise) {
  struct finding finding = examine(listed, count, is_lanewise);
  if (!finding.problem) return;
  report(item, site, finding);
  struct overflows *own = overflows_of(item);
  for (uint32_t i = 0; i < own->count; i++)
    if (own->list[i].site == site) return;
  if (own->count < MOST_OVERFLOWS) own->list[own->count++] = (struct overflow){site, *item, finding};
}

void note_stored_numbers(struct item *item) {
  struct overflows *own = overflows_of(item);
  for (struct overflow *each = own->list; each < own->list + own->count; each++)
    each->finding.is_warning = false, report(&each->item, each->site, each->finding);
  own->count = 0;
}
