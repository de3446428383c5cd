/* Finds a translation in the cache, and only otherwise asks translator.py. That is started once. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "opencl.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int connection = -1;
static pid_t owner; /* a child of `fork` needs a connection of its own */

static void start_translator(const char *python) {
  int ends[2];
  if (connection >= 0) close(connection);
  connection = -1, owner = getpid();
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) return;
  connection = above_standard_streams(ends[0]);
  int theirs = above_standard_streams(ends[1]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, theirs, STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  char *command[] = {(char *)python, "-P", "-m", "esimd_lower._cpu.translator", NULL};
  pid_t child;
  if (posix_spawn(&child, python, &actions, NULL, command, environ) == 0)
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR) continue;
  posix_spawn_file_actions_destroy(&actions);
  close(theirs);
}

/* See standby.py. It serves the first process that asks. */
static bool join_standby(void) {
  if (connection >= 0 || !settings.standby) return false;
  owner = getpid();
  connection = above_standard_streams(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  int folder = open(settings.standby, O_PATH | O_CLOEXEC);
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/translator", folder);
  bool is_connected = connect(connection, (struct sockaddr *)&address, sizeof address) == 0;
  close(folder);
  return is_connected;
}

static bool move(bool is_sending, void *data, size_t size) {
  for (char *at = data; size;) {
    ssize_t done = is_sending ? send(connection, at, size, MSG_NOSIGNAL) : recv(connection, at, size, 0);
    if (done > 0) at += done, size -= done;
    else if (!done || errno != EINTR) return false;
  }
  return true;
}

static struct bytes exchange(struct bytes request) {
  uint32_t size = request.size;
  if (!move(true, &size, sizeof size) || !move(true, request.data, size) || !move(false, &size, sizeof size))
    return (struct bytes){0};
  struct bytes answer = {allocate(size + 1, 1), size};
  if (move(false, answer.data, size + 1)) return answer;
  free(answer.data);
  return (struct bytes){0};
}

static struct bytes ask(const struct target *target, const char *symbol, enum way way, struct bytes images) {
  struct bytes request = {0}, answer = {0};
  append_string(&request, target->options, strlen(target->options));
  append_string(&request, symbol, strlen(symbol));
  append_string(&request, &(char){way}, 1);
  append(&request, images.data, images.size);
  take_lock(&lock);
  if (owner == getpid() || join_standby()) answer = exchange(request);
  if (!answer.data) start_translator(target->python), answer = exchange(request);
  drop_lock();
  free(request.data);
  static const char failure[] = "error: the translator of ESIMD kernels did not finish";
  if (answer.data) return answer;
  for (int copy = 0; copy < 2; copy++) append_string(&answer, failure, strlen(failure));
  append(&answer, &(uint32_t){false}, sizeof(uint32_t));
  return answer;
}

struct bytes translate(const struct target *target, const char *symbol, enum way way, struct bytes images,
                       struct bytes key) {
  struct bytes answer = load_entry(target, key);
  if (answer.data) return answer;
  struct bytes rest = answer = ask(target, symbol, way, images);
  if (!read_string(&rest).size) store_entry(target, key, answer); /* an error's cause may be a missing tool */
  return answer;
}
