/* Judges an operation whose result holds an infinity or a NaN: see numbers.py. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "checked.h"

enum { MOST_ORIGINS = 8, MOST_OPERANDS = 4 };

struct origin {
  uint32_t site, lane;
  uint64_t group;
  struct item item;
  const char *type;
  double result, operands[MOST_OPERANDS];
  uint32_t operand_count; /* zero if its lanes are not those of the result */
};

/* Of the group that a thread is running. */
struct origins {
  uint32_t count;
  struct origin list[MOST_ORIGINS];
};

static const struct {
  int exponent_bits, mantissa_bits;
  const char *name;
} FORMATS[] = {[FORMAT_HALF] = {5, 10, "half"},      [FORMAT_FLOAT] = {8, 23, "float"},
               [FORMAT_DOUBLE] = {11, 52, "double"}, [FORMAT_BF16] = {8, 7, "bfloat16"},
               [FORMAT_BF8] = {5, 2, "bf8"},         [FORMAT_HF8] = {4, 3, "hf8"}};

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

static bool find_origin(const struct numbers *listed, uint32_t count, bool is_lanewise,
                        struct origin *origin) {
  bool has_nan = false, has_infinity = false;
  is_lanewise &= count <= 1 + MOST_OPERANDS;
  for (uint32_t i = 1; i < count; i++) is_lanewise &= listed[i].count == listed->count;
  for (uint32_t i = 1; !is_lanewise && i < count; i++)
    for (uint32_t lane = 0; lane < listed[i].count; lane++) {
      double operand = number_at(&listed[i], lane);
      has_nan |= isnan(operand), has_infinity |= isinf(operand);
    }
  origin->operand_count = is_lanewise ? count - 1 : 0;
  for (origin->lane = 0; origin->lane < listed->count && !has_nan; origin->lane++) {
    double result = origin->result = number_at(listed, origin->lane);
    bool is_explained = isfinite(result) || (has_infinity && isinf(result));
    for (uint32_t i = 0; !is_explained && i < origin->operand_count; i++)
      is_explained = explains(origin->operands[i] = number_at(&listed[i + 1], origin->lane), result);
    if (!is_explained) return true;
  }
  return false;
}

static void report_origin(const struct origin *origin, bool is_stored) {
  bool is_nan = isnan(origin->result);
  const char *kind = is_stored ? (is_nan ? "nan" : "float-overflow")
                     : is_nan  ? WARNING("nan")
                               : WARNING("float-overflow");
  if (count_repeat(&origin->item, origin->site, kind)) return;
  char words[160] = "operands that are all", json[160] = "", operation[64] = "", *word = words,
       *member = json;
  sscanf(strstr(site_json(origin->item.launch, origin->site), "\"operation\": ") ?: "",
         "\"operation\": \"%63[^\"]", operation);
  for (uint32_t i = 0; i < origin->operand_count; i++) {
    word += sprintf(word, "%s%.9g", i ? ", " : "", origin->operands[i]);
    member += sprintf(member, "%s\"%.17g\"", i ? ", " : "", origin->operands[i]);
  }
  const char *result = is_nan ? "NaN" : origin->result < 0 ? "-inf" : "inf";
  report(&origin->item, origin->site, kind,
         format("'%s' gives the %s %s from %s%s%s", operation, origin->type, result, words,
                origin->operand_count ? ""
                : is_nan              ? " numbers"
                                      : " finite",
                is_stored ? ", and its work-group then stores an infinity or a NaN" : ""),
         format("\"lane\": %u, \"result\": \"%s\", \"operands\": [%s]", origin->lane, result, json));
}

static struct origins *origins_of(const struct item *item) {
  struct group_checks *own = checks_of(item);
  if (!own->origins) own->origins = allocate(1, sizeof *own->origins);
  if (own->origins->list->group != linear(item->group_id, item->launch->group_count)) own->origins->count = 0;
  return own->origins;
}

void judge_numbers(struct item *item, uint32_t site, struct numbers *listed, uint32_t count,
                   uint32_t is_lanewise) {
  struct origin found = {site, .group = linear(item->group_id, item->launch->group_count), .item = *item};
  if (!find_origin(listed, count, is_lanewise, &found)) return;
  found.type = FORMATS[listed->format].name;
  report_origin(&found, false);
  struct origins *origins = origins_of(item);
  for (uint32_t i = 0; i < origins->count; i++)
    if (origins->list[i].site == site) return;
  if (origins->count < MOST_ORIGINS) origins->list[origins->count++] = found;
}

void note_stored_numbers(struct item *item) {
  struct origins *origins = origins_of(item);
  for (uint32_t i = 0; i < origins->count; i++) report_origin(&origins->list[i], true);
  origins->count = 0;
}
