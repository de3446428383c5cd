/* Our records of OpenCL objects, by handle. */
#include <search.h>

#include "opencl/opencl.h"

static struct lock lock;
static void *records;

void *add_record(struct record *record, void *handle) {
  *record = (struct record){handle, 0};
  HOLD(&lock);
  record = add_to_tree(&records, record, by_start);
  return record->references++, record;
}

static struct record *count(void *handle, int change, bool *is_gone) {
  HOLD(&lock);
  struct record **found = tfind(&handle, &records, by_start), *record = found ? *found : NULL;
  if ((*is_gone = record && !(record->references += change))) tdelete(record, &records, by_start);
  return record;
}

void *find_record(void *handle) { return count(handle, 0, &(bool){0}); }
void *retain_record(void *handle) { return count(handle, 1, &(bool){0}); }

void *release_record(void *handle) {
  bool is_gone;
  struct record *record = count(handle, -1, &is_gone);
  return is_gone ? record : NULL;
}
