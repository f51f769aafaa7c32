// Node crashes or hangs when it cannot start a thread. Being preloaded, this pthread_create is the one that it calls:
// it finds a way where there is one, and otherwise says what is wrong.
#include "system.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>

// Three of Node's, and one for each of stdout and stderr.
#define THREADS_AT_START 5

struct request {
  pthread_t *thread;
  const pthread_attr_t *attributes;
  void *(*function)(void *);
  void *argument;
  int error;
};

static void create(struct request *request) {
  __typeof__(pthread_create) *real = dlsym(RTLD_NEXT, "pthread_create");
  request->error = real(request->thread, request->attributes, request->function, request->argument);
}

#if __has_include(<linux/seccomp.h>)  // musl's toolchains come without the kernel's headers
#include <linux/filter.h>
#include <linux/seccomp.h>

#define CLONE3 435  // on every CPU; older headers lack it

static int create_behind_filter(void *request) {
  struct sock_filter no_clone3[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, CLONE3, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = {COUNT(no_clone3), no_clone3};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter, 0, 0) == 0)
    create(request);
  return 0;
}

// Old seccomp profiles answer clone3 with EPERM, and glibc falls back to clone only on ENOSYS. So a passing thread
// adds a filter that gives that answer. The filter stays off this thread, from which the command would inherit it.
static void create_without_clone3(struct request *request) {
  enum { STACK_SIZE = 256 * 1024 };
  char *stack = malloc(STACK_SIZE);
  int shared = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM;
  if (stack && clone(create_behind_filter, stack + STACK_SIZE, shared | CLONE_VFORK, request) < 0)
    request->error = errno;
  free(stack);
}
#else
static void create_without_clone3(struct request *request) { (void)request; }
#endif

static void print_process_limits(void) {
  const char *files[] = {"/sys/fs/cgroup/pids.max", "/sys/fs/cgroup/pids/pids.max"};
  for (size_t i = 0; i < COUNT(files); i++) {
    char limit[32];
    ssize_t size = read(open(files[i], O_RDONLY), limit, sizeof limit);
    if (size > 1 && *limit != 'm') dprintf(STDERR_FILENO, " The cgroup's pids.max is %.*s.", (int)size - 1, limit);
  }
  struct rlimit own;
  if (getrlimit(RLIMIT_NPROC, &own) == 0 && own.rlim_cur != RLIM_INFINITY)
    dprintf(STDERR_FILENO, " The user's limit (ulimit -u) is %lu.", (unsigned long)own.rlim_cur);
}

static _Noreturn void refuse(int error) {
  dprintf(STDERR_FILENO, "runagain: cannot start a thread: ");
  if (error == EAGAIN) {
    dprintf(STDERR_FILENO, "the process limit has been reached.");
    print_process_limits();
    dprintf(STDERR_FILENO,
            " runagain needs at least %d: %d for its own threads and 1 for the command."
            " Raise --pids-limit, podPidsLimit or ulimit -u.\n",
            THREADS_AT_START + 2, THREADS_AT_START + 1);
  } else {
    dprintf(STDERR_FILENO, "%s. The seccomp profile must allow clone3, or answer it with ENOSYS and allow clone.\n",
            strerror(error));
  }
  _exit(125);
}

__attribute__((visibility("default"))) int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                                                          void *(*function)(void *), void *argument) {
  static int calls;
  struct request request = {thread, attributes, function, argument, 0};
  create(&request);
  if (request.error == EPERM) create_without_clone3(&request);
  bool starting = __atomic_fetch_add(&calls, 1, __ATOMIC_RELAXED) < THREADS_AT_START;
  if (request.error && starting) refuse(request.error);
  return request.error;
}
