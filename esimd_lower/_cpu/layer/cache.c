/* Entries of the cache on disk: the digest that cache.py puts first, a CRC-32 of the rest, the key, and the
   value. The name of an entry is only a hint; the key is compared in full. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "opencl.h"

enum { DIGEST_BYTES = 32 };

static uint32_t crc32(const char *data, size_t size) {
  uint32_t table[256], crc = ~0u;
  for (uint32_t byte = 0; byte < 256; byte++) {
    table[byte] = byte;
    for (int bit = 0; bit < 8; bit++) table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
  }
  for (size_t i = 0; i < size; i++) crc = crc >> 8 ^ table[(crc ^ data[i]) & 0xff];
  return ~crc;
}

void append(struct bytes *to, const void *data, size_t size) {
  to->data = reallocate(to->data, to->size + size, 1);
  memcpy(to->data + to->size, data, size);
  to->size += size;
}

char *entry_path(struct bytes key) {
  if (!settings.cache_prefix) return NULL;
  return format("%s%08x-%zx", settings.cache_prefix, crc32(key.data, key.size), key.size);
}

struct bytes read_entry(int file, size_t start, struct bytes key) {
  struct stat status;
  size_t head = sizeof(uint32_t) + key.size;
  if (fstat(file, &status) != 0 || (size_t)status.st_size <= start + head) return (struct bytes){0};
  size_t size = status.st_size - start;
  char *entry = allocate(size, 1);
  bool is_whole = pread(file, entry, size, start) == (ssize_t)size;
  uint32_t crc = crc32(entry + sizeof crc, size - sizeof crc);
  bool is_sound =
      is_whole && !memcmp(entry, &crc, sizeof crc) && !memcmp(entry + sizeof crc, key.data, key.size);
  struct bytes value = is_sound ? copy_bytes(entry + head, size - head) : (struct bytes){0};
  free(entry);
  return value;
}

struct bytes load_entry(struct bytes key) {
  char *path = entry_path(key);
  int file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  free(path);
  if (file < 0) return (struct bytes){0};
  struct bytes value = read_entry(file, DIGEST_BYTES, key);
  if (value.data) futimens(file, NULL); /* marks it as recently used */
  close(file);
  return value;
}

void store_entry(struct bytes key, struct bytes value) {
  char *path = entry_path(key);
  if (!path) return;
  const char head[DIGEST_BYTES + sizeof(uint32_t)] = {0}; /* only Python reads the digest, and not of these */
  struct bytes entry = copy_bytes(head, sizeof head);
  append(&entry, key.data, key.size);
  append(&entry, value.data, value.size);
  uint32_t crc = crc32(entry.data + sizeof head, entry.size - sizeof head);
  memcpy(entry.data + DIGEST_BYTES, &crc, sizeof crc);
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
