// The soak's command: worker [own-jobs|overlapping] SEED. It does numbered jobs, prints each, and misbehaves at random
// between them. Its own account goes to the files `jobs` and `ledger`, against which the supervisor's is checked.
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static int run, ledger;

static void finish(int code) {
  dprintf(ledger, "%d end %d\n", run, code);
  if (code <= 128 || code == 255) exit(code);
  sigset_t fatal;
  sigemptyset(&fatal);
  sigaddset(&fatal, code - 128);
  raise(code - 128);
  sigprocmask(SIG_UNBLOCK, &fatal, NULL);
}

// A zombie or a leftover of an earlier run would show here.
static void look_for_strays(void) {
  DIR *proc = opendir("/proc");
  for (struct dirent *entry; (entry = readdir(proc));) {
    int pid = atoi(entry->d_name);
    if (pid > 1 && pid != getpid()) dprintf(ledger, "%d stray %d\n", run, pid);
  }
  closedir(proc);
}

// Among other instances, a leftover of our own shows by the lock that it has inherited from its run.
static void lock_instance(void) {
  char name[32], *instance = getenv("RUNAGAIN_INSTANCE");
  snprintf(name, sizeof name, "lock.%s", instance ? instance : "");
  if (flock(open(name, O_WRONLY | O_CREAT, 0644), LOCK_EX | LOCK_NB) < 0) dprintf(ledger, "%d stray 0\n", run);
}

static void leave_orphan(int kind) {
  if (fork() != 0) return;
  if (kind & 1) setsid();
  if (kind & 2 && fork() != 0) _exit(0);
  sigset_t term;
  sigemptyset(&term);
  sigaddset(&term, SIGTERM);
  if (kind & 4) sigwaitinfo(&term, NULL);
  if (kind & 8) usleep(5000);
  _exit(0);
}

// check.js builds the same text.
static void print_job(long job, long longest) {
  static char line[400000];
  size_t start = sprintf(line, "%ld ", job), padding = job % 97 == 0 ? longest : job * 7919 % 900;
  memset(line + start, 'a' + job % 26, padding);
  line[start + padding] = '\n';
  if (write(STDOUT_FILENO, line, start + padding + 1) != (ssize_t)(start + padding + 1)) finish(99);
  if (job % 5 == 0) dprintf(STDERR_FILENO, "job %ld\n", job);
}

int main(int argc, char **argv) {
  sigset_t all, pending;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  run = atoi(getenv("RUNAGAIN_RUN"));
  srand(atoi(argv[argc - 1]) * 100003u + run);
  ledger = open("ledger", O_WRONLY | O_CREAT | O_APPEND, 0644);
  int jobs = open("jobs", O_WRONLY | O_CREAT | O_APPEND, 0644);
  dprintf(ledger, "%d start 0\n", run);
  int has_own_jobs = argc > 2;
  if (!has_own_jobs) look_for_strays();
  if (strcmp(argv[1], "own-jobs") == 0) lock_instance();
  for (int done = 0, count = rand() % 30; done < count; done++) {
    sigpending(&pending);
    if (sigismember(&pending, SIGTERM)) finish(0);
    long job = has_own_jobs ? run * 100L + done : lseek(jobs, 0, SEEK_END);
    print_job(job, has_own_jobs ? 200000 : 300000);  // a pool keeps lines of up to 256 KiB whole
    if (has_own_jobs) dprintf(ledger, "%d job %ld\n", run, job);
    if (write(jobs, ".", 1) != 1) finish(99);
    if (rand() % 20 == 0) leave_orphan(rand());
    if (rand() % 10 == 0) usleep(rand() % 2000);
  }
  const int codes[] = {0, 0, 0, 0, 0, 12, 1, 255, 128 + SIGKILL, 128 + 40};
  finish(codes[rand() % 10]);
}
