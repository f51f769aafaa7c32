// Locks a state directory. The kernel releases these locks when their holder dies, and they can be tested without being
// taken.
#include "system.h"

static napi_value lock(struct call *call) { return number_or_errno(call, lock_file(int_argument(call, 0), false)); }

static napi_value is_locked(struct call *call) { return number(call, lock_file(int_argument(call, 0), true) == 1); }

const struct binding lock_bindings[] = {{"lock", lock}, {"isLocked", is_locked}, {0}};
