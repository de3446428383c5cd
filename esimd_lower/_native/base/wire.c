#include "base/server.h"

enum { WORD = sizeof(uint64_t) };

void append(struct bytes *to, const void *data, size_t size) {
  to->data = reallocate(to->data, to->size + size, 1);
  if (size) memcpy(to->data + to->size, data, size);
  to->size += size;
}

void append_string(struct bytes *to, const void *data, size_t size) {
  append(to, &size, WORD);
  append(to, data, size);
  append(to, &(uint64_t){0}, WORD - size % WORD);
}

static char *take(struct bytes *rest, size_t size) {
  if (size > rest->size) die(FAILURE_CUT_OFF);
  *rest = (struct bytes){rest->data + size, rest->size - size};
  return rest->data - size;
}

uint64_t read_number(struct bytes *rest) { return *(uint64_t *)take(rest, WORD); }

struct bytes read_string(struct bytes *rest) {
  size_t size = read_number(rest);
  return (struct bytes){take(rest, size + WORD - size % WORD), size};
}
