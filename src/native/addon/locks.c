// Locks a state directory.
#include "addon.h"

// The kernel releases these locks when their holder dies, and they can be tested without being taken.
static napi_value lock(struct call *call) {
  struct flock whole = {.l_type = F_WRLCK};
  return number_or_errno(call, fcntl(int_argument(call, 0), F_OFD_SETLK, &whole));
}

static napi_value is_locked(struct call *call) {
  struct flock whole = {.l_type = F_RDLCK};
  return number(call, fcntl(int_argument(call, 0), F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK);
}

const struct binding lock_bindings[] = {{"lock", lock}, {"isLocked", is_locked}, {0}};
