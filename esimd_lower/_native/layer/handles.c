/* Our records of OpenCL objects, by handle. */
#include <pthread.h>
#include <search.h>

#include "opencl.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *records;

static int compare(const void *left, const void *right) {
  uintptr_t a = (uintptr_t)((const struct record *)left)->handle;
  uintptr_t b = (uintptr_t)((const struct record *)right)->handle;
  return (a > b) - (a < b);
}

static struct record *look_up(void *handle) {
  struct record key = {.handle = handle}, **found = tfind(&key, &records, compare);
  return found ? *found : NULL;
}

void add_record(struct record *record, void *handle) {
  *record = (struct record){handle, 1};
  take_lock(&lock);
  if (!tsearch(record, &records, compare)) die("out of memory");
  drop_lock();
}

void *find_record(void *handle) {
  pthread_mutex_lock(&lock);
  struct record *record = look_up(handle);
  pthread_mutex_unlock(&lock);
  return record;
}

void retain_record(void *handle) {
  pthread_mutex_lock(&lock);
  struct record *record = look_up(handle);
  if (record) record->references++;
  pthread_mutex_unlock(&lock);
}

void *release_record(void *handle) {
  pthread_mutex_lock(&lock);
  struct record *record = look_up(handle);
  bool is_last = record && --record->references == 0;
  if (is_last) tdelete(record, &records, compare);
  pthread_mutex_unlock(&lock);
  return is_last ? record : NULL;
}
