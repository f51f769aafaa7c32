// Job control. SIGTTOU is blocked like every other signal, so these calls work from the background.
#include "system.h"

#include <sys/prctl.h>
#include <sys/wait.h>

static napi_value open_own_terminal(struct call *call) {
  return number_or_errno(call, open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
}

// False once the terminal has hung up, or our session's leader has gone.
static napi_value is_own_terminal(struct call *call) { return number(call, tcgetpgrp(int_argument(call, 0)) >= 0); }

static napi_value is_foreground(struct call *call) {
  int terminal = int_argument(call, 0);
  if (tcgetpgrp(terminal) != getpgrp()) return number(call, false);
  // A group outside our PID namespace has no number here, so the terminal could never be given back to it.
  if (getpgrp() == 0 && setpgid(0, 0) == 0) tcsetpgrp(terminal, getpgrp());
  return number(call, true);
}

// Group 0 is our own.
static napi_value set_foreground(struct call *call) {
  int group = int_argument(call, 1);
  return number_or_errno(call, tcsetpgrp(int_argument(call, 0), group ? group : getpgrp()));
}

// The signal that has just stopped the child, or 0.
static napi_value stopped_by(struct call *call) {
  siginfo_t info = {0};
  waitid(P_PID, int_argument(call, 0), &info, WSTOPPED | WNOHANG);
  return number(call, info.si_pid ? info.si_status : 0);
}

// The terminal signals only its foreground group. A witness waits in that group, and exits with the number of the
// signal that a key or a hang-up sent. The last real-time signal dismisses it, and is taken after any other that is
// pending.
static napi_value start_witness(struct call *call) {
  int group = int_argument(call, 0);
  pid_t pid = fork();
  if (pid != 0) {
    if (pid > 0) setpgid(pid, group);
    return number_or_errno(call, pid);
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
  sigset_t all = all_signals();
  for (siginfo_t info;;) {
    int signal = sigwaitinfo(&all, &info);
    if ((signal == SIGINT || signal == SIGQUIT || signal == SIGHUP) && info.si_code == SI_KERNEL) _exit(signal);
    if (signal == NSIG - 1) _exit(0);
  }
}

const struct binding terminal_bindings[] = {{"openOwnTerminal", open_own_terminal},
                                            {"isOwnTerminal", is_own_terminal},
                                            {"isForeground", is_foreground},
                                            {"setForeground", set_foreground},
                                            {"stoppedBy", stopped_by},
                                            {"startWitness", start_witness},
                                            {0}};
