// Every signal stays blocked from the launcher's first instruction on, and is read from a signalfd. So none is
// dropped while Node starts, SIGUSR1 never opens the inspector, and real-time signals arrive too.
#include "system.h"

#include <sys/signalfd.h>

static bool preloaded, released;

// Node unblocks everything as it starts. Being preloaded, this definition is the one that it calls.
__attribute__((visibility("default"))) int pthread_sigmask(int how, const sigset_t *wanted, sigset_t *old) {
  // libuv calls this whenever a handler is added, which must not block them all again.
  if (__atomic_load_n(&released, __ATOMIC_RELAXED)) return sigprocmask(how, wanted, old) == 0 ? 0 : errno;
  __atomic_store_n(&preloaded, true, __ATOMIC_RELAXED);
  sigset_t all = all_signals();
  // As supervisord we may call setuid, for which musl signals every thread with 34. Its sigfillset leaves that out.
  if (getenv("RUNAGAIN_LAUNCH_NAME")) sigfillset(&all);
  return sigprocmask(SIG_SETMASK, wanted ? &all : NULL, old) == 0 ? 0 : errno;
}

static napi_value is_preloaded(struct call *call) { return number(call, preloaded); }

static napi_value open_signals(struct call *call) {
  sigset_t all = all_signals();
  return number_or_errno(call, signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC));
}

// Puts two 32-bit numbers in the buffer for each pending signal, and returns how many signals. The first is the
// signal, and the second is its sender's pid: 0 outside our PID namespace, and -1 for the kernel.
static napi_value read_signals(struct call *call) {
  struct signalfd_siginfo pending[64];
  ssize_t size = read(int_argument(call, 0), pending, sizeof pending);
  struct bytes into = bytes_argument(call, 1);
  int32_t(*signals)[2] = (void *)into.start;
  size_t count = 0;
  for (ssize_t i = 0; i < size / (ssize_t)sizeof *pending && count < into.size / sizeof *signals; i++) {
    if (pending[i].ssi_pid == (uint32_t)getpid()) continue;  // SIGPIPE or SIGXFSZ after a write of ours
    signals[count][0] = pending[i].ssi_signo;
    signals[count++][1] = pending[i].ssi_code == SI_KERNEL ? -1 : (int32_t)pending[i].ssi_pid;
  }
  return number(call, count);
}

// Lets one signal have its usual effect on this process, once.
static napi_value take_signal(struct call *call) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, int_argument(call, 0));
  raise(int_argument(call, 0));
  sigprocmask(SIG_UNBLOCK, &one, NULL);
  return number_or_errno(call, sigprocmask(SIG_BLOCK, &one, NULL));
}

// For the commands that supervise nothing: Ctrl-C must end them.
static napi_value release_signals(struct call *call) {
  __atomic_store_n(&released, true, __ATOMIC_RELAXED);
  // Node's own handlers abort on a terminal that has hung up.
  sigaction(SIGINT, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  sigaction(SIGTERM, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  sigset_t inspector;
  sigemptyset(&inspector);
  sigaddset(&inspector, SIGUSR1);
  return number_or_errno(call, sigprocmask(SIG_SETMASK, &inspector, NULL));
}

const struct binding signal_bindings[] = {{"isPreloaded", is_preloaded},       {"openSignals", open_signals},
                                          {"readSignals", read_signals},       {"takeSignal", take_signal},
                                          {"releaseSignals", release_signals}, {0}};
