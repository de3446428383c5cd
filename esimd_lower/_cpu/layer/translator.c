/* Finds a translation in the cache, and only otherwise starts translator.py for it. */
#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "opencl.h"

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

static int memory_file(void) { return above_standard_streams(memfd_create("translation", MFD_CLOEXEC)); }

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

static struct bytes ask_python(struct bytes request) {
  struct bytes stored = {0};
  int input = memory_file(), output = memory_file();
  if (input >= 0 && output >= 0 && pwrite(input, request.data, request.size, 0) == (ssize_t)request.size) {
    char *path = entry_path(request);
    run_translator(path, input, output);
    free(path);
    stored = read_entry(output, 0, request);
  }
  if (input >= 0) close(input);
  if (output >= 0) close(output);
  return stored;
}

struct translation *translate(const struct bytes *images, unsigned count) {
  struct bytes request = make_request(images, count), stored = load_entry(request);
  if (!stored.data) stored = ask_python(request);
  struct translation *translation =
      stored.data ? read_translation(stored)
                  : failed_translation("error: the translator of ESIMD kernels did not finish");
  free(stored.data);
  free(request.data);
  return translation;
}
