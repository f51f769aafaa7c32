// Locks a state directory. The kernel releases these locks when their holder dies, and they can be tested without being
// taken.
#include "system.h"

// Where there are no open-file-description locks, as under gVisor, a process lock does the job, and each kind excludes
// the other. It is lost if its holder closes any descriptor of the file, so a supervisor opens its lock file only once.
static int control_lock(int fd, int preferred, int otherwise, struct flock *whole) {
  int result = fcntl(fd, preferred, whole);
  bool unsupported = result < 0 && (errno == EINVAL || errno == ENOSYS || errno == EOPNOTSUPP);
  return unsupported ? fcntl(fd, otherwise, whole) : result;
}

static napi_value lock(struct call *call) {
  struct flock whole = {.l_type = F_WRLCK};
  return number_or_errno(call, control_lock(int_argument(call, 0), F_OFD_SETLK, F_SETLK, &whole));
}

static napi_value is_locked(struct call *call) {
  struct flock whole = {.l_type = F_RDLCK};
  int result = control_lock(int_argument(call, 0), F_OFD_GETLK, F_GETLK, &whole);
  return number(call, result == 0 && whole.l_type != F_UNLCK);
}

const struct binding lock_bindings[] = {{"lock", lock}, {"isLocked", is_locked}, {0}};
