// One thread empties every hook's pipe into stderr's queue, so that a stalled reader never blocks a hook.
#include "output.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

enum { HIGH_WATER = HOOK_QUEUE_SIZE / 2, TICK_MS = 50, PATIENCE_TICKS = 5 };

static int ready = -1;  // an epoll set of the hooks' sources

static size_t queued(void) { return sink_of(TO_STDERR)->queued[BY_HOOK]; }

// A hook can outrun even a healthy reader, which must lose nothing. False if the reader did not catch up in a moment.
// It counts short waits and not the clock, so that a container that was frozen does not blame the reader.
static bool await_reader(void) {
  int queue_short = pump.hook_queue_short;
  eventfd_read(queue_short, &(eventfd_t){0});
  if (queued() <= HIGH_WATER) return true;
  for (int tick = 0; tick < PATIENCE_TICKS; tick++)
    if (poll(&(struct pollfd){.fd = queue_short, .events = POLLIN}, 1, TICK_MS) != 0) return true;
  return false;
}

static void *serve(void *unused) {
  bool reader_keeps_up = true;
  for (;;) {
    struct epoll_event event;
    if (epoll_wait(ready, &event, 1, -1) < 1) continue;
    if (queued() <= HOOK_LOW_WATER)
      reader_keeps_up = true;
    else if (reader_keeps_up)
      reader_keeps_up = await_reader();
    struct source *source = event.data.ptr;
    pthread_mutex_lock(&source->channel->lock);
    if (source_may_be_read(source)) source_queue(source, source_take(source), false);
    linger_unwatch_if_ended(source);
    pthread_mutex_unlock(&source->channel->lock);
  }
  return unused;
}

// Starts the thread, the first time. Returns its epoll set.
int hook_output_start(void) {
  static bool started;
  if (started) return ready;
  if (ready < 0 && (ready = epoll_create1(EPOLL_CLOEXEC)) < 0) return -errno;
  if (pump.hook_queue_short < 0 && (pump.hook_queue_short = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) < 0) return -errno;
  int error = start_thread(serve, NULL);
  started = !error;
  return error ? error : ready;
}
