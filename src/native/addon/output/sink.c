// Writes to our stdout or stderr.
#include "output.h"

#include <limits.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

struct pump pump = {.hook_queue_short = -1};

// NULL for a number that is no destination.
struct sink *sink_of(enum destination destination) {
  return destination >= TO_STDOUT && destination <= TO_NOWHERE ? &pump.sinks[destination - TO_STDOUT] : NULL;
}

bool sink_is_overfull(struct sink *sink) { return sink->queued[BY_RUN] > RUN_QUEUE_SIZE; }

void sink_await_room(struct sink *sink) { poll(&(struct pollfd){.fd = sink->fd, .events = POLLOUT}, 1, -1); }

// The kernel keeps a write of up to PIPE_BUF in one piece, so if it ends with a line, no other writer can tear one.
// Small writes also let the progress of a slow reader show.
static size_t next_write_size(struct sink *sink, const char *bytes, size_t size) {
  if (sink->is_file || size <= PIPE_BUF) return size;
  const char *newline = memrchr(bytes, '\n', PIPE_BUF);
  return newline ? (size_t)(newline + 1 - bytes) : PIPE_BUF;
}

// What the sink refuses is dropped. It counts as written, because it no longer holds the command up.
void sink_write(struct sink *sink, struct source *source, const char *bytes, size_t size) {
  while (size > 0) {
    ssize_t done = sink->fd < 0 ? (ssize_t)size : write(sink->fd, bytes, next_write_size(sink, bytes, size));
    if (done > 0) {
      sink->mid_line = bytes[done - 1] != '\n';
    } else if (done < 0 && (errno == EAGAIN || errno == EINTR)) {
      sink_await_room(sink);
      continue;
    } else {
      if (atomic_exchange(&sink->error, done == 0 ? EIO : errno) == 0) news_raise();
      done = size;
    }
    sink->written += done;
    if (source) source->written += done;
    bytes += done;
    size -= done;
  }
}

// Changes whenever the reader takes something. A blocked write shows less: a socket wakes it only once mostly empty.
double sink_progress(struct sink *sink) {
  int unread = 0;
  if (sink->buffer && !sink->is_file) ioctl(sink->fd, sink->is_pipe ? FIONREAD : TIOCOUTQ, &unread);
  return (double)sink->written - unread;
}

// Puts a source on its sink's list for waits.c. Needs the channel's lock.
void sink_review_later(struct source *source) {
  struct sink *sink = source->sink;
  size_t index = sink - pump.sinks;
  pthread_mutex_lock(&sink->queue_lock);
  bool is_first = !sink->waiting;
  if (!source->is_waiting[index]) {
    source->is_waiting[index] = true;
    source->next_waiting[index] = sink->waiting;
    sink->waiting = source;
  }
  pthread_mutex_unlock(&sink->queue_lock);
  if (is_first) eventfd_write(sink->wake, 1);
}
