// Reads a part of a log file, or of its latest backup, for a client of supervisord's API.
#include "logfile.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static struct log_answer read_part(int fd, const struct log_job *job) {
  struct stat about;
  if (syscall(SYS_newfstatat, fd, "", &about, AT_EMPTY_PATH) < 0) return (struct log_answer){.got = -errno};
  int64_t from = job->from < 0 ? about.st_size + job->from : job->from, most = job->into.size, total = 0;
  if (from < 0) from = 0;
  // What is appended from now on is left for the next read, or the size would not match the bytes.
  int64_t wanted = about.st_size - from < most ? about.st_size - from : most;
  for (ssize_t got = 1; got > 0 && total < wanted; total += got) {
    got = pread(fd, job->into.start + total, wanted - total, from + total);
    if (got < 0) return (struct log_answer){.got = -errno};
  }
  return (struct log_answer){total, about.st_size, about.st_ino};
}

struct log_answer log_file_read(const struct log_file *file, const struct log_job *job) {
  char path[PATH_MAX];
  int size = snprintf(path, sizeof path, "%s%s", file->path, job->request == LOG_READ_BACKUP ? ".1" : "");
  int fd = size < PATH_MAX ? log_path_open_to_read(path) : -ENAMETOOLONG;
  if (fd < 0) return (struct log_answer){.got = fd};
  struct log_answer answer = read_part(fd, job);
  close(fd);
  return answer;
}
