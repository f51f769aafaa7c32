// A Unix socket that only answers. Node's net module could do this, for 2.6 MB of memory in every container.
#include "addon.h"

#include <sys/socket.h>
#include <sys/un.h>

static napi_value listen_on(struct call *call) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  struct bytes path = bytes_argument(call, 0);
  if (path.size != sizeof address.sun_path) return number(call, -EINVAL);
  memcpy(address.sun_path, path.start, path.size);
  int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  bool listening = fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && listen(fd, 64) == 0;
  return number_or_errno(call, listening ? fd : -1);
}

// Gives one waiting client the bytes, and hangs up.
static napi_value answer(struct call *call) {
  struct bytes reply = bytes_argument(call, 1);
  int client = accept4(int_argument(call, 0), NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
  if (client < 0) return NULL;
  send(client, reply.start, reply.size, MSG_NOSIGNAL);
  close(client);
  return NULL;
}

const struct binding socket_bindings[] = {{"listenOn", listen_on}, {"answer", answer}, {0}};
