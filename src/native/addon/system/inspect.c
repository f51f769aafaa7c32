// What it takes to look at another process's open pipes.
#include "system.h"

#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

// Without CAP_SYS_PTRACE, even root sees a process's descriptors only while it accesses files as that process's user.
static napi_value access_files_as(struct call *call) {
  static int was_dumpable;
  uid_t uid = long_argument(call, 0);
  gid_t gid = long_argument(call, 1);
  bool is_back = uid == geteuid() && gid == getegid();
  if (!is_back) was_dumpable = prctl(PR_GET_DUMPABLE, 0, 0, 0, 0);
  syscall(SYS_setfsgid, gid);
  syscall(SYS_setfsuid, uid);
  if (is_back && was_dumpable == 1) prctl(PR_SET_DUMPABLE, 1, 0, 0, 0);
  return NULL;
}

static napi_value unread_bytes(struct call *call) {
  int size;
  return number_or_errno(call, ioctl(int_argument(call, 0), FIONREAD, &size) < 0 ? -1 : size);
}

const struct binding inspect_bindings[] = {{"accessFilesAs", access_files_as}, {"unreadBytes", unread_bytes}, {0}};
