#include "base/server.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static struct lock lock;
static int connection = -1;
static pid_t owner; /* a child of `fork` needs a connection of its own */

/* A socket's path has at most 107 bytes, so it goes by way of the open folder. */
static void connect_anew(void) {
  if (connection >= 0) close(connection);
  connection = above_standard_streams(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)), owner = getpid();
  int folder = open(process.server, O_PATH | O_CLOEXEC);
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" SOCKET_NAME, folder);
  connect(connection, (struct sockaddr *)&address, sizeof address);
  close(folder);
}

static bool move(bool is_sending, void *data, size_t size) {
  for (char *at = data; size;) {
    ssize_t done = is_sending ? send(connection, at, size, MSG_NOSIGNAL) : recv(connection, at, size, 0);
    if (done > 0) at += done, size -= done;
    else if (!done || errno != EINTR) return false;
  }
  return true;
}

static struct bytes exchange(struct bytes whole) {
  struct bytes answer = {0};
  HOLD(&lock);
  if (owner != getpid()) connect_anew();
  owner = 0; /* after half an exchange, the connection is of no use */
  if (move(true, whole.data, whole.size) && move(false, &answer.size, sizeof answer.size) &&
      move(false, answer.data = allocate(answer.size + 1, 1), answer.size))
    owner = getpid();
  else free(answer.data), answer = (struct bytes){0};
  return answer;
}

/* The server's child for this connection may have died, so another gets a second try. */
struct bytes ask_server(enum request request, const struct bytes *parts, size_t count) {
  struct bytes whole = {0};
  append(&whole, (uint64_t[]){request, count}, 2 * sizeof(uint64_t));
  for (size_t i = 0; i < count; i++) append_string(&whole, parts[i].data, parts[i].size);
  struct bytes answer = exchange(whole);
  if (!answer.data) answer = exchange(whole);
  return free(whole.data), answer;
}

struct bytes required(struct bytes answer) {
  if (!answer.data) die(FAILURE_NO_ANSWER);
  return answer;
}
