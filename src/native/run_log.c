#include "addon.h"

#include "run_log.h"

enum { HEADER_SIZE = 32, WRITTEN_OFFSET = 24 };

void run_log_append(struct run_log *log, const char *bytes, size_t size) {
  while (log->fd >= 0 && !log->error && size > 0) {
    // Readers distrust the oldest eighth of the ring, so a write that is cut short there harms nothing.
    size_t at = log->written % log->capacity, step = log->capacity / 8;
    if (step > log->capacity - at) step = log->capacity - at;
    if (step > size) step = size;
    ssize_t done = pwrite(log->fd, bytes, step, HEADER_SIZE + at);
    if (done <= 0) {
      log->error = done < 0 ? errno : ENOSPC;
      return;
    }
    bytes += done;
    size -= done;
    log->written += done;
    bool wrapped = log->written > log->capacity;
    if (wrapped && pwrite(log->fd, &log->written, sizeof log->written, WRITTEN_OFFSET) < 0) log->error = errno;
  }
}
