// Starts and reaps processes.
#include "system.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include "spawn.h"

// Runs before Node changes any of it.
__attribute__((constructor)) static void note_inheritance(void) {
  remember_inheritance(parse_descriptor(getenv("RUNAGAIN_LAUNCH_FD")));
}

static napi_value spawn(struct call *call) {
  struct bytes bytes = bytes_argument(call, 0);
  struct spawn_request *request = (struct spawn_request *)bytes.start;
  bool fits = bytes.size >= sizeof *request && (size_t)request->size <= bytes.size;
  return number(call, fits ? spawn_process(request, NULL) : -EINVAL);
}

// Names a dead child without reaping it. 0 if all are alive, -ECHILD if there are none.
static napi_value peek_child(struct call *call) {
  siginfo_t info = {0};
  return number_or_errno(call, waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) < 0 ? -1 : info.si_pid);
}

static napi_value has_stopped_child(struct call *call) {
  siginfo_t info = {0};
  waitid(P_ALL, 0, &info, WSTOPPED | WNOHANG | WNOWAIT);
  return number(call, info.si_pid != 0);
}

// Waits for the child to die, and returns its wait status.
static napi_value reap(struct call *call) {
  int status, result;
  do result = waitpid(int_argument(call, 0), &status, 0);
  while (result < 0 && errno == EINTR);
  return number_or_errno(call, result < 0 ? -1 : status);
}

static napi_value become_subreaper(struct call *call) {
  return number_or_errno(call, prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0));
}

static napi_value set_parent_death_signal(struct call *call) {
  return number_or_errno(call, prctl(PR_SET_PDEATHSIG, int_argument(call, 0), 0, 0, 0));
}

static napi_value was_ignored(struct call *call) { return number(call, was_ignored_at_start(int_argument(call, 0))); }

// Raises a soft limit to at least this much, for us and our children, and the hard limit too where that is needed.
static napi_value raise_limit(struct call *call) {
  int resource = int_argument(call, 0);
  rlim_t least = long_argument(call, 1);
  struct rlimit own;
  if (getrlimit(resource, &own) < 0) return number(call, -errno);
  if (own.rlim_max < least) own.rlim_max = least;
  if (own.rlim_cur < least) own.rlim_cur = least;
  if (setrlimit(resource, &own) < 0) return number(call, -errno);
  struct rlimit *children = inherited_open_files();
  if (resource == RLIMIT_NOFILE && children->rlim_cur < least) *children = (struct rlimit){least, own.rlim_max};
  return number(call, 0);
}

const struct binding process_bindings[] = {{"spawn", spawn},
                                           {"peekChild", peek_child},
                                           {"hasStoppedChild", has_stopped_child},
                                           {"reap", reap},
                                           {"wasIgnored", was_ignored},
                                           {"raiseLimit", raise_limit},
                                           {"becomeSubreaper", become_subreaper},
                                           {"setParentDeathSignal", set_parent_death_signal},
                                           {0}};
