/* Finds a translation on disk, and only otherwise starts Python for it. translator.py writes the entries:
   the cache's own digest, a CRC-32 of the rest, the request, and the translation. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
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

static void append(struct bytes *to, const void *data, size_t size) {
  to->data = reallocate(to->data, to->size + size, 1);
  memcpy(to->data + to->size, data, size);
  to->size += size;
}

static void append_number(struct bytes *to, uint32_t number) { append(to, &number, sizeof number); }

static void append_string(struct bytes *to, const char *data, size_t size) {
  append_number(to, size);
  append(to, data, size);
  append(to, "", 1);
}

static struct bytes make_request(const struct bytes *images, unsigned count) {
  const char *device = settings.device ? settings.device : "";
  struct bytes request = {0};
  append_number(&request, settings.check);
  append_string(&request, device, strlen(device));
  append_number(&request, count);
  for (unsigned i = 0; i < count; i++) append_string(&request, images[i].data, images[i].size);
  return request;
}

/* Null unless the file holds, from `start` on, a sound answer to this very request. */
static struct translation *read_entry(int file, size_t start, struct bytes request) {
  struct stat status;
  size_t head = sizeof(uint32_t) + request.size;
  if (fstat(file, &status) != 0 || (size_t)status.st_size <= start + head) return NULL;
  size_t size = status.st_size - start;
  char *entry = allocate(size, 1);
  bool sound = pread(file, entry, size, start) == (ssize_t)size;
  uint32_t crc = crc32(entry + sizeof crc, size - sizeof crc);
  sound =
      sound && !memcmp(entry, &crc, sizeof crc) && !memcmp(entry + sizeof crc, request.data, request.size);
  struct translation *translation =
      sound ? read_translation((struct bytes){entry + head, size - head}) : NULL;
  free(entry);
  return translation;
}

static struct translation *look_up(const char *path, struct bytes request) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return NULL;
  struct translation *translation = read_entry(file, DIGEST_BYTES, request);
  if (translation) futimens(file, NULL); /* marks it as recently used */
  close(file);
  return translation;
}

/* A file in memory that is no standard stream, even if the program has closed those. */
static int memory_file(void) {
  int created = memfd_create("esimd-translation", MFD_CLOEXEC);
  if (created < 0) return created;
  int file = fcntl(created, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(created);
  return file;
}

static void run_translator(char *path, int input, int output) {
  char *command[] = {(char *)settings.python, "-P", "-m", "esimd_lower._cpu.translator", path, NULL};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  pid_t child;
  /* The status is lost if the program reaps children itself, so the output alone decides. */
  if (posix_spawn(&child, command[0], &actions, NULL, command, environ) == 0)
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR) {
    }
  posix_spawn_file_actions_destroy(&actions);
}

static struct translation *ask_python(char *path, struct bytes request) {
  struct translation *translation = NULL;
  int input = memory_file(), output = memory_file();
  if (input >= 0 && output >= 0 && pwrite(input, request.data, request.size, 0) == (ssize_t)request.size) {
    run_translator(path, input, output);
    translation = read_entry(output, 0, request);
  }
  if (input >= 0) close(input);
  if (output >= 0) close(output);
  return translation ? translation
                     : failed_translation("error: the translator of ESIMD kernels did not finish");
}

struct translation *translate(const struct bytes *images, unsigned count) {
  struct bytes request = make_request(images, count);
  char *path = settings.cache_prefix ? format("%s%08x-%zx", settings.cache_prefix,
                                              crc32(request.data, request.size), request.size)
                                     : NULL;
  struct translation *translation = path ? look_up(path, request) : NULL;
  if (!translation) translation = ask_python(path, request);
  free(path);
  free(request.data);
  return translation;
}
