// Reads a part of a log file for a client of supervisord's API.
#include "logfile.h"

#include <sys/stat.h>
#include <sys/syscall.h>

// src/supervisord/api/log-reader.ts reads this.
struct answer {
  int64_t got;  // or a negative errno
  int64_t size, inode;
};

static struct answer read_part(int fd, const struct log_read *request) {
  struct stat about;
  if (syscall(SYS_newfstatat, fd, "", &about, AT_EMPTY_PATH) < 0) return (struct answer){.got = -errno};
  int64_t from = request->from < 0 ? about.st_size + request->from : request->from, total = 0;
  if (from < 0) from = 0;
  // What is appended from now on is left for the next read, or the size would not match the bytes.
  int64_t wanted = about.st_size - from < request->most ? about.st_size - from : request->most;
  for (ssize_t got = 1; got > 0 && total < wanted; total += got) {
    got = pread(fd, request->into + total, wanted - total, from + total);
    if (got < 0) return (struct answer){.got = -errno};
  }
  return (struct answer){total, about.st_size, about.st_ino};
}

void log_read_carry_out(const struct log_read *request) {
  int fd = log_path_open_to_read(request->path);
  struct answer answer = fd < 0 ? (struct answer){.got = fd} : read_part(fd, request);
  if (fd >= 0) close(fd);
  (void)!write(request->answer_to, &answer, sizeof answer);  // an empty pipe always takes it
}
