// Appends to a run's log file.
#include "output.h"

enum { HEADER_SIZE = 32, WRITTEN_OFFSET = 24, PATIENCE_MS = 1000 };

// Like pwrite. In a state directory that may hang, the descriptor belongs to the volume's thread.
static ssize_t write_at(int fd, const void *bytes, size_t size, off_t offset) {
  if (!volume_is_started(STATE_VOLUME)) return pwrite(fd, bytes, size, offset);
  struct bytes in = {(char *)bytes, size < LARGEST_FILE_CALL ? size : LARGEST_FILE_CALL};
  struct file_request request = {.call = FILE_WRITE, .fd = fd, .number = offset, .in = in};
  int64_t result = volume_call(STATE_VOLUME, &request, PATIENCE_MS);
  errno = result < 0 ? -result : ENOSPC;
  return result < 0 ? -1 : result;
}

// From `bytes`, or if that is NULL from `pipe`. Returns how much was appended; errno says why, if that is not all.
static size_t append(struct run_log *log, const char *bytes, int pipe, size_t size) {
  size_t total = 0;
  while (total < size) {
    // Readers distrust the oldest eighth of the ring, so a write that is cut short there harms nothing.
    size_t at = log->written % log->capacity, step = log->capacity / 8;
    if (step > log->capacity - at) step = log->capacity - at;
    if (step > size - total) step = size - total;
    off_t offset = HEADER_SIZE + at;
    errno = ENOSPC;
    ssize_t done =
        bytes ? write_at(log->fd, bytes + total, step, offset) : splice(pipe, NULL, log->fd, &offset, step, 0);
    if (done <= 0) break;
    total += done;
    log->written += done;
    bool wrapped = log->written > log->capacity;
    if (wrapped && write_at(log->fd, &log->written, sizeof log->written, WRITTEN_OFFSET) < 0) break;
  }
  return total;
}

void run_log_append(struct run_log *log, const char *bytes, size_t size) {
  if (log->fd >= 0 && !log->error && append(log, bytes, -1, size) < size) log->error = errno;
}

// Saves a copy, where the file system allows. Returns how much it took from the pipe; the rest is for run_log_append.
size_t run_log_splice(struct run_log *log, int pipe, size_t size) {
  return log->fd >= 0 && !log->error && !volume_is_started(STATE_VOLUME) ? append(log, NULL, pipe, size) : 0;
}
