// The sources that a sink's thread comes back to, so that it never waits for one of them: those whose log file is
// behind, and those with an unfinished line that their log file has yet to get.
#include "output.h"

#include <sys/epoll.h>

enum {
  REVIEW_MS = 100,
  SHARED_FILE_MS = 1000,  // in a file that others write to, their lines would cut an unfinished one in two
};

// If the source's file is behind, this leaves its pipe to fill, which makes the program wait.
bool waits_for_file(struct source *source) {
  // epoll tells of a hang-up even for a pipe that is not watched.
  if (!source->file || !log_file_is_behind(source->file) || linger_has_no_writer(source)) return false;
  struct sink *sink = source->sink;
  struct epoll_event space = {.events = EPOLLIN | EPOLLET, .data.ptr = sink};
  if (!sink->hears_of_space)
    sink->hears_of_space = !epoll_ctl(sink->ready, EPOLL_CTL_ADD, log_space_descriptor(), &space);
  source_watch(source, false);
  sink_review_later(source);
  return true;
}

static void review(struct source *source) {
  if (!source->channel->paused) source_watch(source, true);
  if (!source->file || !source->unfinished || source->unfinished->size == source->filed) return;
  bool is_due = now_ms() - source->unfinished_at >= (source->file->authors > 1 ? SHARED_FILE_MS : REVIEW_MS);
  if (is_due && pipe_unread(source->read_end) == 0)
    lines_file_unfinished(source);
  else
    sink_review_later(source);
}

static struct source *take_waiting(struct sink *sink) {
  pthread_mutex_lock(&sink->queue_lock);
  struct source *first = sink->waiting;
  sink->waiting = NULL;
  pthread_mutex_unlock(&sink->queue_lock);
  return first;
}

// Takes the source off the list, and returns the one after it.
static struct source *unlist(struct sink *sink, struct source *source) {
  size_t index = sink - pump.sinks;
  pthread_mutex_lock(&sink->queue_lock);
  struct source *next = source->next_waiting[index];
  source->is_waiting[index] = false;
  pthread_mutex_unlock(&sink->queue_lock);
  return next;
}

// `has_space` says that some file has caught up. Returns the milliseconds until the next review, or -1 for none.
int waits_review(struct sink *sink, bool has_space) {
  if (has_space || (sink->review_at && now_ms() >= sink->review_at)) {
    sink->review_at = 0;
    for (struct source *source = take_waiting(sink), *next; source; source = next) {
      next = unlist(sink, source);
      pthread_mutex_lock(&source->channel->lock);
      if (source->sink == sink) review(source);  // it may have been closed
      pthread_mutex_unlock(&source->channel->lock);
    }
  }
  pthread_mutex_lock(&sink->queue_lock);
  bool is_any_waiting = sink->waiting;
  pthread_mutex_unlock(&sink->queue_lock);
  if (!is_any_waiting) return -1;
  int64_t now = now_ms();
  if (!sink->review_at) sink->review_at = now + REVIEW_MS;
  return sink->review_at > now ? sink->review_at - now : 0;
}
