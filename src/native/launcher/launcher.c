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

#define PRIVATE_PREFIX "RUNAGAIN_LAUNCH_"

// The bytes that the container's variables take. The npm command's script passes the originals as "=" and base64.
static size_t environment_size(void) {
  size_t size = 0;
  const char *encoded = getenv(PRIVATE_PREFIX "ENVIRON");
  if (encoded && *encoded == '=') {
    for (; *encoded; encoded++) size += !strchr("=\n", *encoded);
    return size * 3 / 4;
  }
  for (char **variable = environ; *variable; variable++)
    if (strncmp(*variable, PRIVATE_PREFIX, strlen(PRIVATE_PREFIX)) != 0) size += strlen(*variable) + 1;
  return size;
}

// /proc/1/environ shows the memory in which the kernel puts Node's variables. This pads them to the size of the
// container's, which src/system/launch.ts then writes there. If they are the larger, it leaves room for a filler.
static char **with_room(char **variables) {
  enum { PIECE = 100000, SMALLEST = sizeof "_=" };  // the kernel takes no string over 128 KiB
  size_t wanted = environment_size(), size = 0, count = 0;
  for (; variables[count]; count++) size += strlen(variables[count]) + 1;
  size_t missing = wanted >= size + SMALLEST ? wanted - size : 2 * SMALLEST;
  char **padded = calloc(count + missing / PIECE + 2, sizeof *padded), *room = malloc(missing);
  if (!padded || !room) return variables;
  memcpy(padded, variables, count * sizeof *padded);
  memset(room, '_', missing);
  for (size_t piece; missing > 0; missing -= piece, room += piece) {
    piece = missing >= PIECE + SMALLEST ? PIECE : missing;
    room[1] = '=';
    room[piece - 1] = '\0';
    padded[count++] = room;
  }
  return padded;
}

// Like BusyBox, the launcher is the program that it was called as. NULL for runagain itself.
static char *other_name(int argc, char **argv) {
  char *name = argc > 0 ? basename(argv[0]) : "";
  return strcmp(name, "supervisord") == 0 || strcmp(name, "supervisorctl") == 0 ? name : NULL;
}

// What `ps` is to show. As an argument of Node's, it also makes the room that a title of its length needs.
static char *title_of(const char *path, char **argv) {
  static char title[4096];
  size_t size = snprintf(title, sizeof title, "%s", path);
  while (*++argv && size < sizeof title) size += snprintf(title + size, sizeof title - size, " %s", *argv);
  return title;
}

// Moves the entries that are not NULL to the front, in their order.
static void close_gaps(char **list, size_t count) {
  for (size_t from = 0, to = 0; from < count; from++) {
    char *entry = list[from];
    list[from] = NULL;
    if (entry) list[to++] = entry;
  }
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
  char *name = other_name(argc, argv), *path = (char *)getauxval(AT_EXECFN);
  char *own[] = {launch,
                 search,
                 "OPENSSL_CONF=/dev/null",
                 preloadable ? "LD_PRELOAD=" PRELOAD : NULL,
                 name ? join(PRIVATE_PREFIX "NAME=", name) : NULL,
                 name ? join(PRIVATE_PREFIX "PATH=", path) : NULL,
                 NULL};
  close_gaps(own, sizeof own / sizeof *own);
  char **environment = preloadable ? with_room(own) : own;

  // A code cache holds hashes of strings, so only a Node with a fixed seed writes the same one twice. Any Node reads
  // it.
  char *option = getenv(PRIVATE_PREFIX "FIXED_SEED") ? "--random-seed=1" : "--v8-pool-size=1";
  // No other V8 flag belongs here: with any, Node cannot use the code cache of its own modules. After `--`, it reads no
  // option.
  char *arguments[] = {loader, node, option, "--", boot, name ? title_of(path, argv) : NULL, NULL};
  if (standalone) {
    arguments[0] = name ? name : "runagain";  // no title replaces the loader's own word, which is what pidof reads
    execve(loader, arguments, environment);
    fail(join("run ", loader), "Install a copy for this CPU, on a file system that is not mounted noexec.");
  }
  execve(node, arguments + 1, environment);
  arguments[1] = "node";
  if (errno == ENOENT) execvpe("node", arguments + 1, environment);
  fail("run Node", "Install Node 20 or later, or bring it along with `runagain install DIR --standalone`.");
}
