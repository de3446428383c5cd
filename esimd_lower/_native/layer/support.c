/* Memory, text and files. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "layer.h"

void *allocate(size_t count, size_t size) {
  void *memory = calloc(count ? count : 1, size);
  if (!memory) die("out of memory");
  return memory;
}

void *reallocate(void *old, size_t count, size_t size) {
  void *memory = reallocarray(old, count ? count : 1, size);
  if (!memory) die("out of memory");
  return memory;
}

/* Of null, zeros. */
void *duplicate(const void *data, size_t size) {
  return data ? memcpy(allocate(size, 1), data, size) : allocate(size, 1);
}

char *format(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  char *text;
  if (vasprintf(&text, pattern, arguments) < 0) text = NULL;
  va_end(arguments);
  if (!text) die("out of memory");
  return text;
}

int above_standard_streams(int file) {
  if (file < 0 || file > STDERR_FILENO) return file;
  int moved = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(file);
  return moved;
}
