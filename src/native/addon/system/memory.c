// What it takes to live under a memory limit.
#include "system.h"

#include <sys/epoll.h>
#include <sys/mman.h>

static napi_value unmap_pages(struct call *call) {
  void *start = (void *)(uintptr_t)long_argument(call, 0);
  return number_or_errno(call, madvise(start, (size_t)long_argument(call, 1), MADV_DONTNEED));
}

// A cgroup's file is always readable, and tells of a change as urgent data. An epoll instance translates.
static napi_value open_change_notifier(struct call *call) {
  int notifier = epoll_create1(EPOLL_CLOEXEC);
  struct epoll_event change = {.events = EPOLLPRI};
  if (notifier < 0 || epoll_ctl(notifier, EPOLL_CTL_ADD, int_argument(call, 0), &change) == 0)
    return number_or_errno(call, notifier);
  int error = errno;
  close(notifier);
  return number(call, -error);
}

const struct binding memory_bindings[] = {
    {"unmapPages", unmap_pages}, {"openChangeNotifier", open_change_notifier}, {0}};
