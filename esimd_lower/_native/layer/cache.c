/* Entries of the cache on disk: a CRC-32 of the rest, the key, and the value. The name of an entry is only a
   hint; the key is compared in full. The translator keeps the cache within its limit. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "opencl.h"

static uint32_t crc32(const char *data, size_t size) {
  uint32_t table[256], crc = ~0u;
  for (uint32_t byte = 0; byte < 256; byte++) {
    table[byte] = byte;
    for (int bit = 0; bit < 8; bit++) table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
  }
  for (size_t i = 0; i < size; i++) crc = crc >> 8 ^ table[(crc ^ data[i]) & 0xff];
  return ~crc;
}

static char *entry_path(const struct target *target, struct bytes key) {
  return format("%s%08x-%zx", target->cache_prefix, crc32(key.data, key.size), key.size);
}

static struct bytes read_entry(int file, struct bytes key) {
  struct stat status;
  size_t head = sizeof(uint32_t) + key.size;
  if (fstat(file, &status) != 0 || (size_t)status.st_size <= head) return (struct bytes){0};
  size_t size = status.st_size;
  char *entry = allocate(size, 1);
  bool is_whole = read(file, entry, size) == (ssize_t)size;
  uint32_t crc = crc32(entry + sizeof crc, size - sizeof crc);
  bool is_sound =
      is_whole && !memcmp(entry, &crc, sizeof crc) && !memcmp(entry + sizeof crc, key.data, key.size);
  struct bytes value = is_sound ? copy_bytes(entry + head, size - head) : (struct bytes){0};
  free(entry);
  return value;
}

struct bytes load_entry(const struct target *target, struct bytes key) {
  char *path = entry_path(target, key);
  int file = *target->cache_prefix ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  free(path);
  if (file < 0) return (struct bytes){0};
  struct bytes value = read_entry(file, key);
  if (value.data) futimens(file, NULL); /* marks it as recently used */
  close(file);
  return value;
}

void store_entry(const struct target *target, struct bytes key, struct bytes value) {
  if (!*target->cache_prefix) return;
  char *path = entry_path(target, key);
  struct bytes entry = copy_bytes(NULL, sizeof(uint32_t));
  append(&entry, key.data, key.size);
  append(&entry, value.data, value.size);
  uint32_t crc = crc32(entry.data + sizeof crc, entry.size - sizeof crc);
  memcpy(entry.data, &crc, sizeof crc);
  char *temporary = format("%s.XXXXXX.tmp", path);
  int file = above_standard_streams(mkostemps(temporary, strlen(".tmp"), O_CLOEXEC));
  if (file >= 0) {
    bool is_written = write(file, entry.data, entry.size) == (ssize_t)entry.size;
    if (close(file) != 0 || !is_written || rename(temporary, path) != 0) unlink(temporary);
  }
  free(temporary);
  free(entry.data);
  free(path);
}
