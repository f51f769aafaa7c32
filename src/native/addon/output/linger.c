// A lingering channel has no more runs, but is read until the processes that they left have closed its pipes.
#include "output.h"

#include <poll.h>
#include <sys/epoll.h>

// An epoll set that tells only of hang-ups. The supervisor watches it, so a stalled sink keeps no dead pipe open.
static int hang_ups = -1;

bool linger_has_no_writer(struct source *source) {
  struct pollfd pipe = {.fd = source->read_end};
  return source->write_end < 0 && poll(&pipe, 1, 0) > 0;
}

// Returns a descriptor that is readable when linger_next_hang_up may have an answer.
int linger_start(void) {
  hang_ups = epoll_create1(EPOLL_CLOEXEC);
  return hang_ups < 0 ? -errno : hang_ups;
}

// After an error, close the channel.
int linger_begin(struct channel *channel) {
  int error = 0;
  pthread_mutex_lock(&channel->lock);
  for (struct source *source = channel->sources; source < channel->sources + STREAMS; source++) {
    if (!source->sink) continue;
    struct epoll_event hang_up = {.events = EPOLLONESHOT, .data.fd = channel->id};
    if (epoll_ctl(hang_ups, EPOLL_CTL_ADD, source->read_end, &hang_up) < 0) error = -errno;
    close(source->write_end);
    source->write_end = -1;
  }
  pthread_mutex_unlock(&channel->lock);
  return error;
}

// epoll tells of a hang-up without end, which would keep the source's thread spinning. Needs the channel's lock.
void linger_unwatch_if_ended(struct source *source) {
  if (source->sink && linger_has_no_writer(source) && pipe_unread(source->read_end) == 0) source_forget(source);
}

bool linger_has_ended(struct channel *channel) {
  for (struct source *source = channel->sources; source < channel->sources + STREAMS; source++)
    if (source->sink && !linger_has_no_writer(source)) return false;
  return true;
}

// The id of a channel in which a pipe has lost its last writer, or -1.
int linger_next_hang_up(void) {
  struct epoll_event event;
  return epoll_wait(hang_ups, &event, 1, 0) > 0 ? event.data.fd : -1;
}
