// Starts Node so that nothing meant for the command reaches the supervisor, and no signal is lost on the way.
// The build defines ADDON (the addon's file name) and PRELOAD (what the loader is to load first).
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

static _Noreturn void fail(const char *action, const char *fix) {
  fprintf(stderr, "runagain: cannot %s: %s. %s\n", action, strerror(errno), fix);
  _exit(125);
}

static char *join(const char *first, const char *second) {
  char *joined;
  if (asprintf(&joined, "%s%s", first, second) < 0) fail("start", "Give the container more memory.");
  return joined;
}

static char *library_directory(void) {
  static char path[PATH_MAX];
  if (!realpath("/proc/self/exe", path) && !realpath((const char *)getauxval(AT_EXECFN), path))
    fail("find its own directory", "Start it by its full path.");
  *strrchr(path, '/') = '\0';
  return join(path, "/runagain-lib/");
}

// Node corrupts what is not UTF-8, so these travel as bytes: a count of arguments, the arguments, the environment.
static int save_launch(int argc, char **argv) {
  int memory = memfd_create("runagain-launch", MFD_CLOEXEC);
  int saved = fcntl(memory, F_DUPFD, STDERR_FILENO + 1);  // stdin, stdout or stderr may be closed
  FILE *file = memory < 0 || saved < 0 ? NULL : fdopen(memory, "w");
  if (!file) fail("save the environment", "It needs memfd_create (Linux 3.17) and two free descriptors.");
  fprintf(file, "%d%c", argc - 1, '\0');
  for (int i = 1; i < argc; i++) fprintf(file, "%s%c", argv[i], '\0');
  for (char **variable = environ; *variable; variable++) fprintf(file, "%s%c", *variable, '\0');
  if (fclose(file) != 0) fail("save the environment", "Raise the file size limit, or give the container more memory.");
  return saved;
}

int main(int argc, char **argv) {
  // The kernel drops what PID 1 does not handle, but keeps what it blocks.
  sigset_t all;
  memset(&all, 0xff, sizeof all);
  sigprocmask(SIG_SETMASK, &all, NULL);

  char *library = library_directory();
  char *boot = join(library, "boot.cjs"), *node = join(library, "node"), *loader = join(library, "loader");
  if (access(boot, R_OK) != 0) fail(join("read ", boot), "Copy the whole directory that `runagain install` wrote.");
  bool standalone = access(loader, F_OK) == 0;

  char launch[32];
  snprintf(launch, sizeof launch, "RUNAGAIN_LAUNCH_FD=%d", save_launch(argc, argv));
  char *search = join("LD_LIBRARY_PATH=", library), *inherited = getenv("LD_LIBRARY_PATH");
  if (inherited && *inherited && !standalone) search = join(search, join(":", inherited));  // this Node may need it
  bool preloadable = access(join(library, ADDON), R_OK) == 0 && !strpbrk(library, ":;");
  char *environment[] = {launch, search, "OPENSSL_CONF=/dev/null", preloadable ? "LD_PRELOAD=" PRELOAD : NULL, NULL};

  // No V8 flag belongs here: with any, Node cannot use the code cache of its own modules. After `--`, it reads no
  // option.
  char *arguments[] = {loader, node, "--v8-pool-size=1", "--", boot, NULL};
  if (standalone) {
    execve(loader, arguments, environment);
    fail(join("run ", loader), "Install a copy for this CPU, on a file system that is not mounted noexec.");
  }
  execve(node, arguments + 1, environment);
  arguments[1] = "node";
  if (errno == ENOENT) execvpe("node", arguments + 1, environment);
  fail("run Node", "Install Node 20 or later, or bring it along with `runagain install DIR --standalone`.");
}
