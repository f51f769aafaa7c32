// Unix sockets. Node's net module cannot tell who is at the other end, and would cost every container its memory.
#include "system.h"

#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>

enum { BACKLOG = 128 };

static struct sockaddr_un address_argument(struct call *call, int index) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  struct bytes path = bytes_argument(call, index);
  memcpy(address.sun_path, path.start, path.size < sizeof address.sun_path ? path.size : sizeof address.sun_path);
  return address;
}

static napi_value keep_if(struct call *call, int fd, bool is_good) {
  napi_value result = number_or_errno(call, is_good ? fd : -1);
  if (!is_good && fd >= 0) close(fd);
  return result;
}

static napi_value listen_on(struct call *call) {
  struct sockaddr_un address = address_argument(call, 0);
  int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  bool is_bound = fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0;
  return keep_if(call, fd, is_bound && listen(fd, BACKLOG) == 0);
}

static napi_value accept_now(struct call *call) {
  return number_or_errno(call, accept4(int_argument(call, 0), NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
}

static napi_value connect_to(struct call *call) {
  struct sockaddr_un address = address_argument(call, 0);
  int wait_ms = int_argument(call, 1);
  struct timeval wait = {.tv_sec = wait_ms / 1000, .tv_usec = wait_ms % 1000 * 1000};
  int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | (wait_ms > 0 ? 0 : SOCK_NONBLOCK), 0);
  bool is_open = fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &wait, sizeof wait) == 0;
  return keep_if(call, fd, is_open && connect(fd, (struct sockaddr *)&address, sizeof address) == 0);
}

static napi_value peer_of(struct call *call) {
  struct ucred peer = {.pid = 0, .uid = -1};
  socklen_t size = sizeof peer;
  getsockopt(int_argument(call, 0), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return numbers(call, 2, (double[]){peer.pid, peer.uid});
}

static napi_value send_now(struct call *call) {
  struct bytes data = bytes_argument(call, 1);
  return number_or_errno(call, send(int_argument(call, 0), data.start, data.size, MSG_DONTWAIT | MSG_NOSIGNAL));
}

const struct binding socket_bindings[] = {{"listenOn", listen_on}, {"acceptNow", accept_now}, {"connectTo", connect_to},
                                          {"peerOf", peer_of},     {"sendNow", send_now},     {0}};
