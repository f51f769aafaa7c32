#define _GNU_SOURCE
#include "spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_INHERITED = 1024 };

static struct {
  struct rlimit open_files;
  bool ignored[NSIG];
  size_t descriptor_count;
  int descriptors[MOST_INHERITED];
} inherited;

int parse_descriptor(const char *digits) {
  if (!digits || *digits < '0' || *digits > '9') return -1;
  int fd = 0;
  while (*digits >= '0' && *digits <= '9') fd = fd * 10 + (*digits++ - '0');
  return fd;
}

void remember_inheritance(int own_fd) {
  getrlimit(RLIMIT_NOFILE, &inherited.open_files);
  for (int signal = 1; signal < NSIG; signal++) {
    struct sigaction action;
    inherited.ignored[signal] = sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
  }
  // Node marks descriptors close-on-exec from 0 up to the first gap after 15.
  for (int fd = 0; inherited.descriptor_count < MOST_INHERITED; fd++) {
    int flags = fcntl(fd, F_GETFD);
    if (flags == 0 && fd != own_fd) inherited.descriptors[inherited.descriptor_count++] = fd;
    if (flags < 0 && fd >= 64) break;
  }
}

bool was_ignored_at_start(int signal) { return signal > 0 && signal < NSIG && inherited.ignored[signal]; }

struct rlimit *inherited_open_files(void) {
  return &inherited.open_files;
}

struct child {
  struct spawn_request *request;
  int32_t *pid_note;
  pid_t parent;
  char *directory, **paths, **shell_arguments, **environment;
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

static void set_descriptors(struct spawn_request *request) {
  fcntl(STDIN_FILENO, F_SETFD, FD_CLOEXEC);  // if it was closed, Node put /dev/null there
  for (size_t i = 0; i < inherited.descriptor_count; i++) fcntl(inherited.descriptors[i], F_SETFD, 0);
  for (int i = 0; i < MOST_PASSED; i++)
    if (request->passed[i] >= 0) fcntl(request->passed[i], F_SETFD, 0);
  if (request->flags & NULL_STDIN) {
    close(STDIN_FILENO);  // first, so that this works when no descriptor is free
    open("/dev/null", O_RDONLY);
  }
  for (int fd = 0; fd < 3; fd++) {
    if (request->stdio[fd] < 0) continue;
    dup2(request->stdio[fd], fd);
    fcntl(fd, F_SETFL, 0);  // an earlier run may have left the pipe non-blocking
  }
  setrlimit(RLIMIT_NOFILE, &inherited.open_files);
}

// Raw system calls, because the libc's would change the user of every thread of the parent too.
static bool change_user(struct spawn_request *request) {
  struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
  struct __user_cap_data_struct none[2] = {0};
  uid_t uid = request->uid;
  gid_t gid = request->gid;
  return syscall(SYS_setgroups, request->group_count, request->groups) == 0 &&
         syscall(SYS_setresgid, gid, gid, gid) == 0 && syscall(SYS_setresuid, uid, uid, uid) == 0 &&
         (uid == 0 || syscall(SYS_capset, &header, none) == 0);
}

static void set_signals(void) {
  for (int signal = 1; signal < NSIG; signal++) {
    struct sigaction action = {.sa_handler = inherited.ignored[signal] ? SIG_IGN : SIG_DFL};
    if (inherited.ignored[signal] || set_by_node(signal)) sigaction(signal, &action, NULL);
  }
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
}

// Before exec, so that all which the command starts inherits it. A failure is no reason not to run.
static void set_oom_score(const char *score) {
  int fd = *score ? open("/proc/self/oom_score_adj", O_WRONLY) : -1;
  if (fd < 0) return;
  (void)!write(fd, score, strlen(score));
  close(fd);
}

// False if the parent has died, because its note may have been read already.
static bool note_pid(struct child *child) {
  __atomic_store_n(child->pid_note, getpid(), __ATOMIC_SEQ_CST);
  if (getppid() == child->parent) return true;
  __atomic_store_n(child->pid_note, 0, __ATOMIC_SEQ_CST);
  return false;
}

static int become(struct child *child) {
  struct spawn_request *request = child->request;
  if (child->pid_note && !note_pid(child)) return ESRCH;
  if (request->flags & NEW_SESSION)
    setsid();
  else
    setpgid(0, 0);
  if (request->terminal >= 0) tcsetpgrp(request->terminal, getpid());
  set_oom_score(request->oom_score);
  set_descriptors(request);
  if (request->umask >= 0) umask(request->umask);
  if (request->flags & CHANGE_USER && !change_user(request)) return USER_FAILED + errno;
  if (*child->directory && chdir(child->directory) < 0) return DIRECTORY_FAILED + errno;
  set_signals();
  return execute(child);
}

// Runs in the parent's memory, between vfork and exec.
static __attribute__((noinline)) _Noreturn void run_child(struct child *child) {
  child->error = become(child);
  _exit(127);
}

// vfork, because fork would copy Node's page tables for every run.
static __attribute__((noinline)) int start(struct child *child) {
  pid_t pid = vfork();
  if (pid == 0) run_child(child);
  int error = pid < 0 ? errno : child->error;
  if (pid > 0 && error) waitpid(pid, NULL, 0);
  sched_yield();  // the child is often queued behind us on this CPU, and nothing that we do next is urgent
  return error ? -error : pid;
}

// Points a list at the next strings, at most `count` of them. Returns the place after the list's closing NULL.
static char **take_strings(char **list, char **at, char *end, size_t count) {
  for (; count > 0 && *at < end; count--, *at += strlen(*at) + 1) *list++ = *at;
  return list + 1;
}

// Whether the groups and at least one whole string lie within the request.
static bool is_whole(const struct spawn_request *request) {
  if (request->group_count < 0 || request->path_count < 0 || request->argument_count < 0) return false;
  int64_t strings_at = sizeof *request + request->group_count * sizeof *request->groups;
  return request->size > strings_at && ((const char *)request)[request->size - 1] == '\0';
}

int spawn_process(struct spawn_request *request, int32_t *pid_note) {
  if (!is_whole(request)) return -EINVAL;
  char *at = (char *)(request->groups + request->group_count), *end = (char *)request + request->size;
  size_t count = 0;
  for (char *each = at; each < end; each += strlen(each) + 1) count++;
  struct child child = {.request = request, .pid_note = pid_note, .parent = pid_note ? getpid() : 0, .directory = at};
  child.paths = calloc(count + 4, sizeof(char *));
  if (!child.paths) return -ENOMEM;
  at += strlen(at) + 1;
  child.shell_arguments = take_strings(child.paths, &at, end, request->path_count);
  child.environment = take_strings(child.shell_arguments + 1, &at, end, request->argument_count);
  take_strings(child.environment, &at, end, count);
  // A change of user marks the memory that we share with the child as secret, which would hide our /proc/PID/fd.
  bool was_dumpable = request->flags & CHANGE_USER && prctl(PR_GET_DUMPABLE, 0, 0, 0, 0) == 1;
  int result = start(&child);
  if (was_dumpable) prctl(PR_SET_DUMPABLE, 1, 0, 0, 0);
  free(child.paths);
  return result;
}
