// Starts and reaps processes.
#include "addon.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

// What this process was started with. The constructor runs before Node changes any of it.
static struct {
  struct rlimit open_files;
  bool ignored[NSIG];
  int descriptors[1024];
  size_t descriptor_count;
} original;

__attribute__((constructor)) static void remember_original(void) {
  getrlimit(RLIMIT_NOFILE, &original.open_files);
  for (int signal = 1; signal < NSIG; signal++) {
    struct sigaction action;
    original.ignored[signal] = sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
  }
  // Node marks descriptors close-on-exec from 0 up to the first gap after 15.
  const char *launch = getenv("RUNAGAIN_LAUNCH_FD");
  int launch_fd = launch ? atoi(launch) : -1;
  for (int fd = 0; original.descriptor_count < COUNT(original.descriptors); fd++) {
    bool open = fcntl(fd, F_GETFD) >= 0;
    if (open && fd != launch_fd) original.descriptors[original.descriptor_count++] = fd;
    if (!open && fd >= 64) break;
  }
}

// Points into NUL-terminated strings laid end to end, leaving `spare` empty slots in front.
static char **split(struct bytes strings, size_t spare) {
  size_t count = spare;
  char *end = strings.start + strings.size;
  for (char *at = strings.start; at < end; at += strlen(at) + 1) count++;
  char **list = calloc(count + 1, sizeof *list);
  for (char *at = strings.start; list && at < end; at += strlen(at) + 1) list[spare++] = at;
  return list;
}

struct child {
  char **paths, **shell_arguments, **environment;
  int outputs[2];  // -1 keeps ours
  int terminal;    // -1 for none
  volatile int error;
};

// execvp's search, which is spelled out because musl's differs from glibc's and both read our PATH.
static int execute(struct child *child) {
  char **arguments = child->shell_arguments + 1;
  int error = ENOENT;
  for (char **path = child->paths; *path; path++) {
    execve(*path, arguments, child->environment);
    if (errno == ENOEXEC) {
      child->shell_arguments[0] = "/bin/sh";
      arguments[0] = *path;
      char magic[4];  // a binary for another CPU is no script: the shell would hide the cause behind a syntax error
      bool foreign_binary = read(open(*path, O_RDONLY | O_CLOEXEC), magic, 4) == 4 && memcmp(magic, "\177ELF", 4) == 0;
      if (!foreign_binary) execve("/bin/sh", child->shell_arguments, child->environment);
      return ENOEXEC;
    }
    bool absent = errno == ENOENT || errno == ENOTDIR || errno == ESTALE || errno == ENODEV || errno == ETIMEDOUT;
    if (errno == EACCES) error = EACCES;
    if (errno != EACCES && !absent) return errno;
  }
  return error;
}

static bool set_by_node(int signal) {
  return signal == SIGINT || signal == SIGTERM || signal == SIGUSR1 || signal == SIGSEGV || signal == SIGCHLD ||
         signal == SIGPIPE || signal == SIGXFSZ;
}

// Runs in the parent's memory, between vfork and exec.
static __attribute__((noinline)) _Noreturn void become(struct child *child) {
  setpgid(0, 0);
  if (child->terminal >= 0) tcsetpgrp(child->terminal, getpid());
  fcntl(STDIN_FILENO, F_SETFD, FD_CLOEXEC);  // if it was closed, Node put /dev/null there
  for (size_t i = 0; i < original.descriptor_count; i++) fcntl(original.descriptors[i], F_SETFD, 0);
  for (int i = 0; i < 2; i++) {
    if (child->outputs[i] < 0) continue;
    dup2(child->outputs[i], STDOUT_FILENO + i);
    fcntl(STDOUT_FILENO + i, F_SETFL, 0);  // an earlier run may have left the pipe non-blocking
  }
  setrlimit(RLIMIT_NOFILE, &original.open_files);
  for (int signal = 1; signal < NSIG; signal++) {
    struct sigaction action = {.sa_handler = original.ignored[signal] ? SIG_IGN : SIG_DFL};
    if (original.ignored[signal] || set_by_node(signal)) sigaction(signal, &action, NULL);
  }
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  child->error = execute(child);
  _exit(127);
}

// vfork, because fork would copy Node's page tables for every run.
static __attribute__((noinline)) int start(struct child *child) {
  pid_t pid = vfork();
  if (pid == 0) become(child);
  int error = pid < 0 ? errno : child->error;
  if (pid > 0 && error) waitpid(pid, NULL, 0);
  sched_yield();  // the child is often queued behind us on this CPU, and nothing that we do next is urgent
  return error ? -error : pid;
}

static napi_value spawn(struct call *call) {
  struct child child = {.paths = split(bytes_argument(call, 0), 0),
                        .shell_arguments = split(bytes_argument(call, 1), 1),
                        .environment = split(bytes_argument(call, 2), 0),
                        .outputs = {int_argument(call, 3), int_argument(call, 4)},
                        .terminal = int_argument(call, 5)};
  int result = child.paths && child.shell_arguments && child.environment ? start(&child) : -ENOMEM;
  free(child.paths);
  free(child.shell_arguments);
  free(child.environment);
  return number(call, result);
}

// Names a dead child without reaping it, since it may be libuv's. 0 if all are alive, -ECHILD if there are none.
static napi_value peek_child(struct call *call) {
  siginfo_t info = {0};
  return number_or_errno(call, waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) < 0 ? -1 : info.si_pid);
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

const struct binding process_bindings[] = {
    {"spawn", spawn}, {"peekChild", peek_child}, {"reap", reap}, {"becomeSubreaper", become_subreaper}, {0}};
