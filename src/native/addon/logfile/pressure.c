// What happens when a file is slower than its program. The program waits for as long as the file takes anything, so a
// slow volume loses nothing. After a second in which it has taken nothing, the file is stalled, and lines are dropped.
#include "logfile.h"

enum {
  MOST_QUEUED = 32 * 1024 * 1024,  // the ends of runs are queued without a wait
  PATIENCE_MS = 1000,
  LONGEST_TICK_MS = 200,
};

// A file that waits for a writer gets on for as long as its directory does.
static uint64_t progress_of(struct log_file *file) {
  return file->is_busy ? file->progress : file->directory->progress;
}

uint64_t log_file_progress(struct log_file *file) {
  pthread_mutex_lock(&log_lock);
  uint64_t progress = progress_of(file);
  pthread_mutex_unlock(&log_lock);
  return progress;
}

// While it is true, ask again every 100 ms, and when log_space_descriptor is written. A longer gap counts for little,
// so that a container that was frozen does not blame the volume.
bool log_file_is_behind(struct log_file *file) {
  if (file->queued <= log_high_water() || file->is_stalled) return false;
  pthread_mutex_lock(&log_lock);
  int64_t now = now_ms(), gap = now - file->seen_at;
  uint64_t progress = progress_of(file);
  bool is_same_wait = file->is_awaited && progress == file->seen_progress;
  file->waited_ms = is_same_wait ? file->waited_ms + (gap < LONGEST_TICK_MS ? gap : LONGEST_TICK_MS) : 0;
  file->seen_at = now;
  file->seen_progress = progress;
  file->is_awaited = file->queued > log_high_water();
  file->is_stalled = file->is_awaited && file->waited_ms >= PATIENCE_MS;
  bool is_behind = file->is_awaited && !file->is_stalled;
  pthread_mutex_unlock(&log_lock);
  return is_behind;
}

void log_file_append(struct log_file *file, struct log_text text) {
  if (file->queued > (file->is_stalled ? log_high_water() : MOST_QUEUED))
    log_file_fail(file, LOG_QUEUEING, ENOBUFS);
  else
    log_file_ask(file, (struct log_job){.request = LOG_APPEND, .text = text});
}
