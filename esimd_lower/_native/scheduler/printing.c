/* What machine code leaves in the buffers of `printf` and of `assert`: for each call a pointer to its format,
   and then each argument after a dword with its type. The driver would print them when the kernel has ended.
 */
#include <stdio.h>

#include "scheduler/launch.h"

enum type { BYTE = 1, SHORT, INT, FLOAT, STRING, LONG, POINTER, DOUBLE, FIRST_VECTOR };
enum { OVERFLOWED = UINT32_MAX }; /* in place of a format */

struct reader {
  const char *at, *end;
};

static uint64_t take(struct reader *reader, size_t size) {
  uint64_t bits = 0;
  if (reader->at + size <= reader->end) memcpy(&bits, reader->at, size);
  reader->at += size;
  return bits;
}

static size_t size_of(enum type type) { return type >= STRING ? 8 : 4; }

/* `conversion` has no length, which the type gives. */
static void print_value(char *conversion, enum type type, uint64_t bits) {
  size_t end = strlen(conversion) - 1;
  char letter = conversion[end];
  if (type == FLOAT) printf(conversion, (double)*(float *)memcpy(&(float){0}, &bits, 4));
  else if (type == DOUBLE) printf(conversion, *(double *)memcpy(&(double){0}, &bits, 8));
  else if (letter == 's' || letter == 'p')
    printf(conversion, letter == 'p' || size_of(type) == 8 ? (void *)bits : "");
  else if (type == LONG) sprintf(conversion + end, "l%c", letter), printf(conversion, bits);
  else printf(conversion, type == BYTE ? (int8_t)bits : type == SHORT ? (int16_t)bits : (int)bits);
}

static void print_argument(struct reader *reader, const char *start, size_t length) {
  static const enum type elements[] = {BYTE, SHORT, INT, LONG, FLOAT, DOUBLE};
  enum type type = take(reader, 4);
  bool is_vector = type >= FIRST_VECTOR && type < FIRST_VECTOR + LENGTH(elements);
  uint32_t count = is_vector ? take(reader, 4) : 1;
  type = is_vector ? elements[type - FIRST_VECTOR] : type;
  for (uint32_t i = 0; i < count && reader->at < reader->end; i++) {
    char conversion[length + 3];
    int kept = strcspn(start, is_vector ? "v" : type == INT ? "lzjtL" : "hlzjtL");
    sprintf(conversion, "%.*s%c", kept < (int)length ? kept : (int)length, start, start[length]);
    if (i) putchar(',');
    print_value(conversion, type, take(reader, size_of(type)));
  }
}

void print_buffer(struct item *item, const char *buffer, uint32_t size) {
  uint32_t used = take(&(struct reader){buffer, buffer + size}, 4);
  struct reader reader = {buffer + 4, buffer + (used < size ? used : size)};
  if (item->launch->command->is_rerun) return;
  flockfile(stdout);
  for (const char *text; (text = (char *)take(&reader, 8)) && (uint32_t)(uintptr_t)text != OVERFLOWED;)
    for (; *text; text++) {
      size_t length = *text == '%' ? strcspn(text + 1, "%diouxXfFeEgGaAcsp") + 1 : 0;
      if (length && text[length] && text[length] != '%') print_argument(&reader, text, length);
      else putchar(*text);
      text += text[length] ? length : 0;
    }
  funlockfile(stdout);
  char *warning = used > size ? worded(FINDING(PRINTED_TOO_MUCH, size)) : NULL;
  if (warning) fputs(warning, stderr), free(warning);
}

/* The scalar back end's record starts with the file and ends with the condition. The vector back end's has
   the condition and then the file, and its place counts from the header's third dword. */
static bool report_assertion(struct item *item, uint32_t site, const char *buffer) {
  uint32_t header[3]; /* its size, flags, and where the next record goes */
  memcpy(header, buffer, sizeof header);
  struct reader reader = {buffer + sizeof header, buffer + header[0]};
  const char *pattern = (char *)take(&reader, 8), *strings[3] = {0};
  bool is_vector = !pattern;
  if (is_vector && header[1]) pattern = (char *)take(&reader, 8);
  uint32_t line = 0, count = 0;
  for (; pattern && (pattern = strchr(pattern, '%')); pattern++) {
    enum type type = take(&reader, 4);
    uint64_t bits = take(&reader, size_of(type));
    if (pattern[1] != 's') line = line ?: bits;
    else if (count < LENGTH(strings)) strings[count++] = (char *)bits;
  }
  const char *condition = count < 2 ? NULL : strings[is_vector ? 0 : count - 1], *file = strings[is_vector];
  if (condition) assertion_failed(item, site, condition, file, line);
  return condition;
}

void trap(struct item *item, uint32_t site, uint32_t why, const char *buffer) {
  if (why == TRAP_EXCEPTION && buffer && report_assertion(item, site, buffer)) return;
  report_and_end(item, site, FINDING(TRAP, why));
}
