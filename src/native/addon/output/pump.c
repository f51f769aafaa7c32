// The thread of each sink. It alternates between its queue and each source that has output.
#include "output.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

// A closed channel is a paused one. The second test is for an event from before the channel was last closed.
static bool has_turn(struct sink *sink, struct source *source) {
  return source_may_be_read(source) && source->sink == sink && sink->pieces_written >= source->barrier &&
         source_unplug(source);
}

static void copy_lines(struct sink *sink, struct source *source) {
  struct piece *piece = NULL;
  pthread_mutex_lock(&source->channel->lock);
  if (has_turn(sink, source) && !waits_for_file(source)) {
    sink->busy = true;
    source_log_older_output(source);
    bulk_enlarge_pipe_for_file(source);
    piece = source_take(source);
    if (piece) source_log(source, piece->bytes, piece->size);
    if (!piece) linger_unwatch_if_ended(source);
    piece = lines_complete(source, piece, false);
    if (piece) source->queued += piece->size;
  }
  pthread_mutex_unlock(&source->channel->lock);
  if (piece) piece_write(sink, piece);
  sink->busy = false;
}

// Returns how much is now in the sink's buffer, to be written.
static size_t read_bytes(struct sink *sink, struct source *source) {
  if (!source->bulk && pipe_unread(source->read_end) == 0) return 0;  // the other thread has taken it
  source_log_older_output(source);
  if (source->bulk) bulk_enlarge_pipes(source);
  if (source->bulk && sink->is_pipe && bulk_pass_on(source)) return 0;
  size_t size = source_read(source, source->read_end, sink->buffer, BUFFER_SIZE);
  source_log(source, sink->buffer, size);
  source->bulk = size >= BULK_SIZE;
  return size;
}

static void copy_bytes(struct sink *sink, struct source *source) {
  size_t size = 0;
  pthread_mutex_lock(&source->channel->lock);
  if (has_turn(sink, source)) {
    sink->busy = true;
    size = read_bytes(sink, source);
  }
  bool passes_pages = source->bulk && sink->is_pipe;
  bool is_heavy = source->enlarged && pipe_unread(source->read_end) < BATCH_SIZE;
  pthread_mutex_unlock(&source->channel->lock);
  sink_write(sink, source, sink->buffer, size);
  sink->busy = false;
  if (pump.report_idle) news_raise();
  if (is_heavy) usleep(50);                 // letting a heavy writer get ahead spares it from waking us for every write
  if (passes_pages) sink_await_room(sink);  // bulk_pass_on cannot wait, since it holds the lock
}

static void copy(struct sink *sink, struct source *source) {
  queue_write_some(sink);
  (pump.whole_lines ? copy_lines : copy_bytes)(sink, source);
}

static void *serve(void *argument) {
  struct sink *sink = argument;
  struct pace pace = {.sink = sink};
  for (bool has_space = false;;) {
    int timeout = pump.whole_lines ? waits_review(sink, has_space) : -1;
    has_space = false;
    bool has_more = queue_write_some(sink);
    if (pump.report_idle && !has_more) news_raise();
    // epoll puts a source that is still readable behind the others, so each gets its turn.
    struct epoll_event events[16];
    int count = epoll_wait(sink->ready, events, COUNT(events), has_more || pace.chatty ? 0 : timeout);
    struct source *latest = NULL;
    for (int i = 0; i < count; i++) {
      if (events[i].data.ptr == sink)
        has_space = true;
      else if (events[i].data.ptr)
        copy(sink, latest = events[i].data.ptr);
      else
        eventfd_read(sink->wake, &(eventfd_t){0});
    }
    if (pace.chatty) copy(sink, pace.chatty);
    pace_end_round(&pace, latest);
  }
  return NULL;
}

// Returns the descriptor that announces news.
int pump_open(bool whole_lines) {
  pump.whole_lines = whole_lines;
  return news_open();
}

int pump_start(enum destination destination, bool is_pipe, bool is_file) {
  struct sink *sink = sink_of(destination);
  if (!sink || sink->buffer) return -EINVAL;
  sink->fd = destination == TO_NOWHERE ? -1 : (int)destination;
  sink->is_pipe = is_pipe;
  sink->is_file = is_file;
  if ((sink->ready = epoll_create1(EPOLL_CLOEXEC)) < 0) return -errno;
  if ((sink->wake = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) < 0) return -errno;
  if (epoll_ctl(sink->ready, EPOLL_CTL_ADD, sink->wake, &(struct epoll_event){.events = EPOLLIN}) < 0) return -errno;
  if (!(sink->buffer = malloc(BUFFER_SIZE))) return -ENOMEM;
  return start_thread(serve, sink);
}

bool pump_is_idle(void) {
  for (struct sink *sink = pump.sinks; sink < pump.sinks + COUNT(pump.sinks); sink++)
    if (sink->pieces_written < sink->pieces_queued || sink->busy) return false;
  return true;
}
