// Every signal but SIGCHLD stays blocked from the launcher's first instruction on, and is read from a signalfd.
// So none is dropped while Node starts, SIGUSR1 never opens the inspector, and real-time signals arrive too.
#include "addon.h"

#include <sys/signalfd.h>

static bool preloaded;

// Node unblocks everything as it starts. Being preloaded, this definition is the one that it calls.
// libuv needs SIGCHLD, and clears its children's masks with sigprocmask, which is left as it is.
__attribute__((visibility("default"))) int pthread_sigmask(int how, const sigset_t *wanted, sigset_t *old) {
  __atomic_store_n(&preloaded, true, __ATOMIC_RELAXED);
  sigset_t allowed = all_signals();
  if (how == SIG_UNBLOCK) sigemptyset(&allowed);
  if (wanted) (sigismember(wanted, SIGCHLD) ? sigaddset : sigdelset)(&allowed, SIGCHLD);
  return sigprocmask(how, wanted ? &allowed : NULL, old) == 0 ? 0 : errno;
}

static napi_value is_preloaded(struct call *call) { return number(call, preloaded); }

static napi_value open_signals(struct call *call) {
  sigset_t wanted = all_signals();
  sigdelset(&wanted, SIGCHLD);
  return number_or_errno(call, signalfd(-1, &wanted, SFD_NONBLOCK | SFD_CLOEXEC));
}

static napi_value read_signals(struct call *call) {
  struct signalfd_siginfo pending[64];
  double signals[COUNT(pending)];
  ssize_t size = read(int_argument(call, 0), pending, sizeof pending);
  if (size <= 0) return NULL;
  size_t count = 0;
  for (size_t i = 0; i < size / sizeof *pending; i++) {
    bool caused_by_us = pending[i].ssi_pid == (uint32_t)getpid();  // SIGPIPE or SIGXFSZ after a write of ours
    if (!caused_by_us) signals[count++] = pending[i].ssi_signo;
  }
  return numbers(call, count, signals);
}

// For the commands that supervise nothing: Ctrl-C must end them.
static napi_value release_signals(struct call *call) {
  sigset_t inspector;
  sigemptyset(&inspector);
  sigaddset(&inspector, SIGUSR1);
  return number_or_errno(call, sigprocmask(SIG_SETMASK, &inspector, NULL));
}

const struct binding signal_bindings[] = {{"isPreloaded", is_preloaded},
                                          {"openSignals", open_signals},
                                          {"readSignals", read_signals},
                                          {"releaseSignals", release_signals},
                                          {0}};
