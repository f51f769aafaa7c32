// The supervisor's side of a keeper. Nothing here waits, whatever has become of the keeper.
#include "system.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>

static napi_value open_socket_pair(struct call *call) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) return numbers(call, 2, (double[]){-errno, -1});
  return numbers(call, 2, (double[]){ends[0], ends[1]});
}

static napi_value open_memory_file(struct call *call) {
  return number_or_errno(call, syscall(SYS_memfd_create, "runagain-keepers", MFD_CLOEXEC));
}

static napi_value receive_now(struct call *call) {
  struct bytes into = bytes_argument(call, 1);
  return number_or_errno(call, recv(int_argument(call, 0), into.start, into.size, MSG_DONTWAIT));
}

const struct binding keeper_bindings[] = {
    {"openSocketPair", open_socket_pair}, {"openMemoryFile", open_memory_file}, {"receiveNow", receive_now}, {0}};
