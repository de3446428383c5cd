#include <string.h>

#include "opencl.h"

void append(struct bytes *to, const void *data, size_t size) {
  to->data = reallocate(to->data, to->size + size, 1);
  if (size) memcpy(to->data + to->size, data, size);
  to->size += size;
}

void append_string(struct bytes *to, const char *data, size_t size) {
  append(to, &(uint32_t){size}, sizeof(uint32_t));
  append(to, data, size);
  append(to, "", 1);
}

static char *take(struct bytes *rest, size_t size) {
  if (size > rest->size) die("a translation is cut off");
  char *taken = rest->data;
  *rest = (struct bytes){taken + size, rest->size - size};
  return taken;
}

uint32_t read_number(struct bytes *rest) {
  uint32_t number;
  memcpy(&number, take(rest, sizeof number), sizeof number);
  return number;
}

struct bytes read_string(struct bytes *rest) {
  size_t size = read_number(rest);
  return (struct bytes){take(rest, size + 1), size};
}
