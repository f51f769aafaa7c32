// The parent of all that one instance starts. As a subreaper it inherits that instance's orphans and nobody else's,
// which is how the supervisor knows whose they are. It starts what it is told to, and reports each exit.
// Its arguments are its socket, and then the other descriptors that its children must not inherit.
#define _GNU_SOURCE
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spawn.h"

// src/process/keeper.ts reads these.
enum { SPAWNED, EXITED };

static int supervisor;

static void report(int32_t kind, int32_t pid_or_error, int32_t status) {
  siginfo_t info;
  bool has_children = waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
  int32_t message[] = {kind, pid_or_error, status, has_children};
  if (send(supervisor, message, sizeof message, MSG_NOSIGNAL) != sizeof message) _exit(1);
}

static void receive(void *into, size_t size) {
  for (ssize_t done; size > 0; into = (char *)into + done, size -= done)
    if ((done = read(supervisor, into, size)) <= 0) _exit(0);  // it has no more use for us
}

static void serve_request(void) {
  int32_t size;
  receive(&size, sizeof size);
  struct spawn_request *request = malloc(size);
  if (!request) _exit(1);
  request->size = size;
  receive(&request->flags, size - sizeof size);
  report(SPAWNED, spawn_process(request), 0);
  free(request);
}

static void reap_children(int signals) {
  struct signalfd_siginfo pending[4];
  if (read(signals, pending, sizeof pending) < 0) return;
  int status;
  for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) report(EXITED, pid, status);
}

int main(int argc, char **argv) {
  sigset_t all;
  memset(&all, 0xff, sizeof all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  supervisor = parse_descriptor(argc > 1 ? argv[1] : NULL);
  for (int i = 1; i < argc; i++) fcntl(parse_descriptor(argv[i]), F_SETFD, FD_CLOEXEC);
  remember_inheritance(-1);
  signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_NAME, "runagain-keeper", 0, 0, 0);
  prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
  int signals = signalfd(-1, &all, SFD_CLOEXEC);
  if (supervisor < 0 || signals < 0) return 125;
  for (;;) {
    struct pollfd watched[] = {{.fd = signals, .events = POLLIN}, {.fd = supervisor, .events = POLLIN}};
    if (poll(watched, 2, -1) <= 0) continue;
    if (watched[0].revents) reap_children(signals);
    if (watched[1].revents) serve_request();
  }
}
