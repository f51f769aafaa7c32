// A write to a pipe that epoll watches costs its writer more than a short line does. So a source that keeps writing is
// taken out of epoll, and read after short sleeps until it is found empty.
#include "output.h"

#include <time.h>

enum { QUICK_ROUND_US = 500, QUICK_ROUNDS = 32, SLEEP_US = 50 };

static int64_t microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void set_chatty(struct pace *pace, struct source *source, bool chatty) {
  pthread_mutex_lock(&source->channel->lock);
  bool is_ours = source->sink == pace->sink;  // it may have been closed
  pace->chatty = is_ours && source_set_chatty(source, chatty) ? source : NULL;
  pthread_mutex_unlock(&source->channel->lock);
}

// `latest` is the last source that epoll named in this round, or NULL.
void pace_end_round(struct pace *pace, struct source *latest) {
  int64_t now = microseconds();
  uint64_t written = pace->sink->written;
  bool is_small = written - pace->written < BULK_SIZE;
  if (pace->chatty) {
    if (pace->has_slept && pace->chatty->bytes_read == pace->chatty_read) set_chatty(pace, pace->chatty, false);
  } else if (!latest || !is_small || now - pace->ended_at > QUICK_ROUND_US) {
    pace->quick_rounds = 0;
  } else if (++pace->quick_rounds == QUICK_ROUNDS) {
    pace->quick_rounds = 0;
    set_chatty(pace, latest, true);
  }
  pace->ended_at = now;
  pace->written = written;
  pace->has_slept = pace->chatty && is_small;
  if (pace->chatty) pace->chatty_read = pace->chatty->bytes_read;
  if (pace->has_slept) usleep(SLEEP_US);
}
