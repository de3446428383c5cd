/* What the process's other threads are doing, as Linux tells it. */
#include <dirent.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "scheduler/scheduler.h"

/* Then only another thread can wake it. One that has just ended, or cannot be read, counts as awake. */
static bool waits_without_timeout(const char *thread) {
  char path[300];
  snprintf(path, sizeof path, "/proc/self/task/%s/syscall", thread);
  FILE *file = fopen(path, "re");
  if (!file) return false;
  long call;
  uint64_t timeout;
  bool is_blocked = fscanf(file, "%ld %*x %*x %*x %lx", &call, &timeout) == 2;
  fclose(file);
  return is_blocked && call == SYS_futex && !timeout;
}

uint32_t count_threads_awake(void) {
  DIR *threads = opendir("/proc/self/task");
  if (!threads) return UINT32_MAX;
  uint32_t count = 0;
  for (const struct dirent *entry; (entry = readdir(threads));)
    count += *entry->d_name != '.' && !waits_without_timeout(entry->d_name);
  closedir(threads);
  return count;
}
