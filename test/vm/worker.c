// The command that the cases supervise. It ends cleanly on SIGTERM, between jobs.
//
//   worker jobs KIB MS [BYTES]   each job leaks KIB, takes MS and prints BYTES; its start and end go in /dev/shm/jobs
//   worker children COUNT MIB    each child takes MIB, all at once; the run goes on if some are killed
//   worker type LINE COMMAND...  runs COMMAND on a new terminal, and types LINE at its first prompt
#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PAGE = 4096, HUGE_PAGE = 512 * PAGE };

static volatile sig_atomic_t stopping;

static void stop(int signal) { stopping = signal; }

// Whole huge pages where it can, because page faults are what the emulator is slowest at.
static void leak(size_t kibibytes) {
  if (kibibytes == 0) return;
  size_t size = kibibytes * 1024, alignment = size % HUGE_PAGE == 0 ? HUGE_PAGE : PAGE;
  char *mapped = mmap(NULL, size + alignment - PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) exit(2);
  char *memory = mapped + (alignment - (uintptr_t)mapped % alignment) % alignment;
  madvise(memory, size, alignment == HUGE_PAGE ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  for (size_t i = 0; i < size; i += PAGE) ((volatile char *)memory)[i] = 1;
}

static void take(long milliseconds) {
  struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000};
  while (nanosleep(&left, &left) != 0) continue;
}

static void print(size_t bytes) {
  static char text[1 << 18];
  if (!text[0])
    for (size_t i = 0; i < sizeof text; i++) text[i] = i % 1024 == 1023 ? '\n' : 'x';
  if (bytes > sizeof text || fwrite(text, 1, bytes, stdout) != bytes || fflush(stdout) != 0) exit(2);
}

static void do_jobs(size_t kibibytes, long milliseconds, size_t bytes) {
  int ledger = open("/dev/shm/jobs", O_WRONLY | O_APPEND | O_CREAT, 0666);
  while (!stopping) {
    if (write(ledger, "<", 1) != 1) exit(2);
    leak(kibibytes);
    print(bytes);
    take(milliseconds);
    if (write(ledger, ">", 1) != 1) exit(2);
  }
}

static void keep_children(int count, size_t mebibytes) {
  for (int i = 0; i < count; i++) {
    if (fork() != 0) continue;
    signal(SIGTERM, SIG_DFL);
    leak(mebibytes * 1024);
    for (;;) pause();
  }
  for (; !stopping; take(100))
    while (waitpid(-1, NULL, WNOHANG) > 0) fputs("worker lost a child\n", stderr);
}

static int type_at_prompt(const char *line, char **command) {
  int terminal, status;
  if (forkpty(&terminal, NULL, NULL, NULL) == 0) _exit(execvp(command[0], command));
  for (char byte; read(terminal, &byte, 1) == 1; putchar(byte)) {
    if (byte != '#' || !line) continue;
    dprintf(terminal, "%s\n", line);
    line = NULL;
  }
  return wait(&status) > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : 2;
}

int main(int argc, char **argv) {
  if (argc < 4) return 2;
  if (strcmp(argv[1], "type") == 0) return type_at_prompt(argv[2], argv + 3);
  signal(SIGTERM, stop);
  fputs("worker started\n", stderr);
  if (strcmp(argv[1], "children") == 0) {
    keep_children(atoi(argv[2]), atoi(argv[3]));
  } else {
    do_jobs(atoi(argv[2]), atoi(argv[3]), argc > 4 ? atoi(argv[4]) : 0);
  }
  fputs("worker stopped\n", stderr);
  return 0;
}
