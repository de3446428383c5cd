/* Memory, text and files. */
#include <fcntl.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/base.h"

static void *or_die(void *memory) {
  if (!memory) die(FAILURE_NO_MEMORY);
  return memory;
}

void *allocate(size_t count, size_t size) { return or_die(calloc(count ?: 1, size ?: 1)); }
void *reallocate(void *old, size_t count, size_t size) { return or_die(reallocarray(old, count ?: 1, size)); }

void *duplicate(const void *data, size_t size) {
  return data ? memcpy(allocate(size, 1), data, size) : allocate(size, 1);
}

char *format(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  char *text;
  if (vasprintf(&text, pattern, arguments) < 0) text = NULL;
  va_end(arguments);
  return or_die(text);
}

void *add_to_tree(void **tree, void *item, int (*compare)(const void *, const void *)) {
  return *(void **)or_die(tsearch(item, tree, compare));
}

int by_start(const void *left, const void *right) {
  uint64_t a, b;
  memcpy(&a, left, sizeof a), memcpy(&b, right, sizeof b);
  return (a > b) - (a < b);
}

const char *interned(const char *text) {
  static struct lock lock;
  static void *texts;
  int (*compare)(const void *, const void *) = (void *)strcmp;
  HOLD(&lock);
  char **known = tfind(text, &texts, compare);
  return known ? *known : add_to_tree(&texts, format("%s", text), compare);
}

int above_standard_streams(int file) {
  if (file < 0 || file > STDERR_FILENO) return file;
  int moved = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(file);
  return moved;
}
