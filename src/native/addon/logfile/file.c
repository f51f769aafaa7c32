// Appends whole lines to a log file, and rotates it: x.log becomes x.log.1, x.log.1 becomes x.log.2, and so on.
#include "logfile.h"

#include <limits.h>
#include <stdio.h>
#include <sys/syscall.h>

enum { RETRY_MS = 1000 };

static void close_file(struct log_file *file) {
  if (file->fd >= 0) close(file->fd);
  file->fd = -EBADF;
  file->retry_open_at = file->retry_rotation_at = 0;
}

// The new descriptor comes first, so that the reader of a FIFO sees no end of file.
static void reopen(struct log_file *file) {
  int fd = log_path_open_to_append(file->path, file->is_private, &file->is_regular);
  close_file(file);
  file->fd = fd;
  if (fd >= 0 || fd == LOG_IS_OUR_STREAM) return;
  file->retry_open_at = now_ms() + RETRY_MS;
  log_file_fail(file, LOG_OPENING, -fd);
}

static int empty(struct log_file *file) { return ftruncate(file->fd, 0) < 0 ? errno : 0; }

// A private file is made anew, since another user may have put one at its path. Any other keeps its owner and mode.
static void clear(struct log_file *file) {
  const char *name;
  int directory = file->is_private ? log_path_directory(file->path, &name) : -1;
  if (directory >= 0) syscall(SYS_unlinkat, directory, name, 0), close(directory);
  reopen(file);
  int error = file->fd >= 0 && file->is_regular ? empty(file) : 0;
  if (error) log_file_fail(file, LOG_WRITING, error);
}

// Backup 0 is the file itself. Returns an errno.
static int shift_backup(int directory, const char *name, int number) {
  char from[NAME_MAX + 16], to[NAME_MAX + 16];
  snprintf(from, sizeof from, number > 0 ? "%.255s.%d" : "%.255s", name, number);
  snprintf(to, sizeof to, "%.255s.%d", name, number + 1);
  // A rename over an existing file makes ext4 start writing the renamed one to disk.
  if (faccessat(directory, from, F_OK, 0) == 0) syscall(SYS_unlinkat, directory, to, 0);
  return syscall(SYS_renameat, directory, from, directory, to) < 0 && errno != ENOENT ? errno : 0;
}

static int rotate(struct log_file *file) {
  if (file->backups == 0) return empty(file);
  const char *name;
  int directory = log_path_directory(file->path, &name), error = 0;
  if (directory < 0) return -directory;
  for (int number = file->backups - 1; number >= 0 && !error; number--) error = shift_backup(directory, name, number);
  close(directory);
  if (!error) reopen(file);
  return error;
}

// `end` is the size of a regular file. If its volume fills, the part of a line that did fit is taken back.
static bool write_lines(struct log_file *file, const char *bytes, size_t size, off_t end) {
  size_t total = 0;
  while (total < size) {
    errno = ENOSPC;
    ssize_t done = write(file->fd, bytes + total, size - total);
    if (done <= 0) break;
    total += done;
  }
  if (total == size) return true;
  log_file_fail(file, LOG_WRITING, errno);
  const char *newline = memrchr(bytes, '\n', total);
  size_t whole = newline ? newline + 1 - bytes : 0;
  if (file->is_regular && whole < total && ftruncate(file->fd, end + whole) < 0) close_file(file);
  return false;
}

// As under supervisord, a file is rotated once it has reached its size. Here that is at the end of a line.
static void append(struct log_file *file, const char *bytes, size_t size) {
  if (file->fd < 0 && file->fd != LOG_IS_OUR_STREAM && now_ms() >= file->retry_open_at) reopen(file);
  while (size > 0 && file->fd >= 0) {
    off_t end = file->is_regular ? lseek(file->fd, 0, SEEK_END) : 0;  // others may append or truncate too
    int64_t limit = file->retry_rotation_at ? file->retry_rotation_at : file->max_bytes;
    size_t room = limit > end ? limit - end : 1, step = size;
    bool fills = file->is_regular && limit > 0 && size >= room;
    const char *newline = fills ? memchr(bytes + room - 1, '\n', size - room + 1) : NULL;
    if (newline) step = newline + 1 - bytes;
    if (!write_lines(file, bytes, step, end) && end < limit) return;
    int error = fills ? rotate(file) : 0;
    if (error) log_file_fail(file, LOG_ROTATING, error);
    if (error) file->retry_rotation_at = end + step + file->max_bytes;
    bytes += step;
    size -= step;
  }
}

void log_file_carry_out(struct log_file *file, enum log_request request, struct bytes lines) {
  switch (request) {
    case LOG_APPEND:
      return append(file, lines.start, lines.size);
    case LOG_REOPEN:
      return reopen(file);
    case LOG_CLEAR:
      return clear(file);
    case LOG_CLOSE:
      return close_file(file);
  }
}
