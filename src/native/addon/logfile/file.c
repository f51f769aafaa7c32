// Appends to a log file, and rotates it: x.log becomes x.log.1, x.log.1 becomes x.log.2, and so on.
#include "logfile.h"

#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/syscall.h>

enum { RETRY_MS = 1000, LARGEST_PIPE_WRITE = 16 * 1024 };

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
  if (fd >= 0) return;
  file->retry_open_at = now_ms() + RETRY_MS;
  log_file_fail(file, LOG_OPENING, -fd);
}

static int empty(struct log_file *file) {
  file->unfinished_by = NULL;
  return ftruncate(file->fd, 0) < 0 ? errno : 0;
}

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
    // Small writes let the progress of a slow reader show.
    size_t step = file->is_regular || size - total < LARGEST_PIPE_WRITE ? size - total : LARGEST_PIPE_WRITE;
    ssize_t done = write(file->fd, bytes + total, step);
    if (done < 0 && errno == EAGAIN && poll(&(struct pollfd){.fd = file->fd, .events = POLLOUT}, 1, -1) > 0) continue;
    if (done <= 0) break;
    log_file_note_progress(file);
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
// False if the bytes did not all fit.
static bool append(struct log_file *file, const char *bytes, size_t size) {
  bool is_written = true;
  while (size > 0 && file->fd >= 0) {
    off_t end = file->is_regular ? lseek(file->fd, 0, SEEK_END) : 0;  // others may append or truncate too
    int64_t limit = file->retry_rotation_at ? file->retry_rotation_at : file->max_bytes;
    size_t left = limit > end ? limit - end : 1;
    bool fills = file->is_regular && limit > 0 && size >= left;
    const char *newline = fills ? memchr(bytes + left - 1, '\n', size - left + 1) : NULL;
    size_t step = newline ? (size_t)(newline + 1 - bytes) : size;
    is_written = write_lines(file, bytes, step, end);
    if (!is_written && end < limit) break;
    int error = newline ? rotate(file) : 0;
    if (error) log_file_fail(file, LOG_ROTATING, error);
    if (error) file->retry_rotation_at = end + step + file->max_bytes;
    bytes += step;
    size -= step;
  }
  return is_written && size == 0;
}

// Nothing is joined to an unfinished line but its own rest.
static void append_text(struct log_file *file, const struct log_text *text) {
  if (file->fd < 0 && now_ms() >= file->retry_open_at) reopen(file);
  bool is_rest = text->continues && text->author == file->unfinished_by;
  if (file->unfinished_by && !is_rest && !append(file, "\n", 1)) return;
  if (!is_rest) file->unfinished_by = NULL;
  if (append(file, text->bytes.start, text->bytes.size))
    file->unfinished_by = text->bytes.start[text->bytes.size - 1] == '\n' ? NULL : text->author;
}

void log_file_carry_out(struct log_file *file, struct log_job *job) {
  switch (job->request) {
    case LOG_APPEND:
      return append_text(file, &job->text);
    case LOG_REOPEN:
      return reopen(file);
    case LOG_CLEAR:
      return clear(file);
    case LOG_CLOSE:
      return close_file(file);
    case LOG_READ:
    case LOG_READ_BACKUP:
      job->answer = log_file_read(file, job);
    case LOG_NOTHING:
      return;
  }
}
