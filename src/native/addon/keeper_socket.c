// The supervisor's end of a keeper's socket. It never waits long, whatever has become of the keeper.
#include "addon.h"

#include <poll.h>
#include <sys/socket.h>

enum { PATIENCE_MS = 1000 };

static napi_value open_socket_pair(struct call *call) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) return numbers(call, 2, (double[]){-errno, -1});
  return numbers(call, 2, (double[]){ends[0], ends[1]});
}

// Only a request that is larger than the socket's buffer has to wait for the keeper.
static napi_value send_all(struct call *call) {
  struct pollfd socket = {.fd = int_argument(call, 0), .events = POLLOUT};
  for (struct bytes left = bytes_argument(call, 1); left.size > 0;) {
    ssize_t done = send(socket.fd, left.start, left.size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (done < 0 && (errno != EAGAIN || poll(&socket, 1, PATIENCE_MS) <= 0)) return number(call, -errno);
    if (done > 0) left = (struct bytes){left.start + done, left.size - done};
  }
  return number(call, 0);
}

static napi_value receive_now(struct call *call) {
  struct bytes into = bytes_argument(call, 1);
  return number_or_errno(call, recv(int_argument(call, 0), into.start, into.size, MSG_DONTWAIT));
}

const struct binding keeper_bindings[] = {
    {"openSocketPair", open_socket_pair}, {"sendAll", send_all}, {"receiveNow", receive_now}, {0}};
