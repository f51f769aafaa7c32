#include "addon.h"

#include "pump.h"

#include <limits.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

enum { BUFFER_SIZE = 256 * 1024, BULK_SIZE = 16 * 1024, BULK_PIPE_SIZE = 1024 * 1024, HEAVY_USE = 16 * 1024 * 1024 };

struct pump pump = {.log.fd = -1, .paused = true};

static void await_room(struct sink *sink) { poll(&(struct pollfd){.fd = sink->fd, .events = POLLOUT}, 1, -1); }

// Small writes, so that the progress of a slow reader shows. What the sink refuses is dropped.
static void deliver(struct sink *sink, const char *bytes, size_t size) {
  while (size > 0) {
    ssize_t done = write(sink->fd, bytes, sink->is_file || size < PIPE_BUF ? size : PIPE_BUF);
    if (done > 0) {
      sink->mid_line = bytes[done - 1] != '\n';
      sink->written += done;
      bytes += done;
      size -= done;
    } else if (done < 0 && errno == EAGAIN) {
      await_room(sink);
    } else if (done == 0 || errno != EINTR) {
      if (atomic_exchange(&sink->error, done == 0 ? EIO : errno) == 0) eventfd_write(pump.news, 1);
      return;
    }
  }
}

void pump_enqueue(struct sink *sink, struct piece *piece) {
  piece->next = NULL;
  pthread_mutex_lock(&sink->queue_lock);
  *(sink->first ? &sink->last->next : &sink->first) = piece;
  sink->last = piece;
  sink->queued[piece->own] += piece->size;
  pthread_mutex_unlock(&sink->queue_lock);
  eventfd_write(sink->wake, 1);
}

static void deliver_queue(struct sink *sink) {
  for (;;) {
    pthread_mutex_lock(&sink->queue_lock);
    struct piece *piece = sink->first;
    if (piece) sink->first = piece->next;
    pthread_mutex_unlock(&sink->queue_lock);
    if (!piece) return;
    if (piece->own && sink->mid_line) deliver(sink, "\n", 1);
    deliver(sink, piece->bytes, piece->size);
    sink->queued[piece->own] -= piece->size;
    free(piece);
  }
}

static void remember(struct source *source, const char *bytes, size_t size) {
  source->taken += size;
  source->ticket = 0;
  size_t fresh = size < TAIL_SIZE ? size : TAIL_SIZE;
  size_t kept = source->tail_size < TAIL_SIZE - fresh ? source->tail_size : TAIL_SIZE - fresh;
  memmove(source->tail, source->tail + source->tail_size - kept, kept);
  memcpy(source->tail + kept, bytes + size - fresh, fresh);
  source->tail_size = kept + fresh;
}

static void record(const char *bytes, size_t size) {
  if (pump.log.error) return;
  run_log_append(&pump.log, bytes, size);
  if (pump.log.error) eventfd_write(pump.news, 1);
}

size_t pump_unread(int pipe) {
  int size = 0;
  ioctl(pipe, FIONREAD, &size);
  return size;
}

// All that the source holds now, or NULL.
struct piece *pump_take(struct source *source) {
  size_t size = source->sink ? pump_unread(source->read_end) : 0;
  struct piece *piece = size ? malloc(sizeof *piece + size) : NULL;
  if (!piece) return NULL;
  ssize_t done = read(source->read_end, piece->bytes, size);
  piece->own = false;
  piece->size = done < 0 ? 0 : done;
  remember(source, piece->bytes, piece->size);
  return piece;
}

// Which of stdout and stderr has the older unread output.
struct source *pump_earliest(void) {
  struct epoll_event ready[2];
  int count = epoll_wait(pump.arrivals, ready, COUNT(ready), 0);
  for (int i = 0; i < count; i++) {
    struct source *source = ready[i].data.ptr;
    if (!source->ticket) source->ticket = ++pump.tickets;
  }
  struct source *out = &pump.sources[0], *err = &pump.sources[1];
  return err->ticket && (!out->ticket || err->ticket < out->ticket) ? err : out;
}

// The two threads race, so the winner first logs what the other stream had before its own.
static void keep_order(struct source *source) {
  struct source *earliest = pump_earliest();
  if (earliest == source || !earliest->ticket || earliest->sink->queued[false] > BULK_SIZE) return;
  struct piece *piece = pump_take(earliest);
  if (!piece) return;
  record(piece->bytes, piece->size);
  pump_enqueue(earliest->sink, piece);
}

// Reads from the pipe into the sink's buffer, the tail and the log.
static size_t absorb(struct source *source, int pipe, size_t most) {
  ssize_t size = read(pipe, source->sink->buffer, most);
  if (size <= 0) return 0;
  remember(source, source->sink->buffer, size);
  if (source->recorded) record(source->sink->buffer, size);
  return size;
}

// Takes bytes that the sink already has. Only their tail needs to come through our memory.
static void consume(struct source *source, int pipe, size_t size) {
  size_t spliced = source->recorded && size > TAIL_SIZE ? run_log_splice(&pump.log, pipe, size - TAIL_SIZE) : 0;
  source->taken += spliced;
  size_t tail = size > 0 ? absorb(source, pipe, size - spliced) : 0;
  if (tail > 0) source->sink->mid_line = source->sink->buffer[tail - 1] != '\n';
}

// Takes what the source has, and returns how much of it is still to be delivered from the sink's buffer.
static size_t capture(struct source *source, bool by_reference) {
  if (!source->bulk && pump_unread(source->read_end) == 0) return 0;  // the other thread has taken it
  if (source->recorded) keep_order(source);
  ssize_t passed = by_reference ? tee(source->read_end, source->sink->fd, BUFFER_SIZE, SPLICE_F_NONBLOCK) : 0;
  if (passed <= 0) {
    size_t size = absorb(source, source->read_end, BUFFER_SIZE);
    source->bulk = size >= BULK_SIZE;
    return size;
  }
  // A pipe is locked while it is copied from, so move the pages to one that the command does not wait for.
  ssize_t staged = source->has_stage ? splice(source->read_end, NULL, source->stage[1], NULL, passed, 0) : 0;
  if (staged < 0) staged = 0;
  consume(source, source->stage[0], staged);
  consume(source, source->read_end, passed - staged);
  source->sink->written += passed;
  source->bulk = passed >= BULK_SIZE;
  return 0;
}

// Large pipes mean fewer wake-ups. Only those in heavy use grow, since pipe memory is rationed per user.
static void enlarge(struct source *source) {
  int pipes[] = {source->read_end, source->sink->fd};
  for (size_t i = 0; i < COUNT(pipes); i++)
    if (fcntl(pipes[i], F_GETPIPE_SZ) < BULK_PIPE_SIZE) fcntl(pipes[i], F_SETPIPE_SZ, BULK_PIPE_SIZE);
  source->enlarged = true;
  source->has_stage = pipe2(source->stage, O_NONBLOCK | O_CLOEXEC) == 0;
  if (source->has_stage) fcntl(source->stage[0], F_SETPIPE_SZ, BULK_PIPE_SIZE);
}

static void copy(struct source *source) {
  struct sink *sink = source->sink;
  // tee passes pages on without copying them, but would spend a whole slot of the reader's pipe on a short line.
  bool by_reference = source->bulk && sink->is_pipe;
  if (by_reference) await_room(sink);
  if (source->bulk && !source->enlarged && source->taken > HEAVY_USE) enlarge(source);
  pthread_mutex_lock(&pump.capture_lock);
  bool in_turn = !pump.paused && sink->queued[false] + sink->queued[true] == 0;
  sink->busy = in_turn;
  size_t size = in_turn ? capture(source, by_reference) : 0;
  pthread_mutex_unlock(&pump.capture_lock);
  deliver(sink, sink->buffer, size);
  sink->busy = false;
  // Letting a heavy writer get ahead spares it from waking us for every write.
  if (source->enlarged && pump_unread(source->read_end) < BUFFER_SIZE / 4) usleep(50);
}

static void *serve(void *argument) {
  struct sink *sink = argument;
  for (;;) {
    deliver_queue(sink);
    if (pump.report_idle) eventfd_write(pump.news, 1);
    struct pollfd watched[1 + COUNT(pump.sources)] = {{.fd = sink->wake, .events = POLLIN}};
    for (size_t i = 0; i < COUNT(pump.sources); i++) {
      bool wanted = !pump.paused && pump.sources[i].sink == sink;
      watched[1 + i] = (struct pollfd){.fd = wanted ? pump.sources[i].read_end : -1, .events = POLLIN};
    }
    if (poll(watched, COUNT(watched), -1) <= 0) continue;
    if (watched[0].revents) eventfd_read(sink->wake, &(eventfd_t){0});
    for (size_t i = 0; i < COUNT(pump.sources); i++)
      if (watched[1 + i].revents) copy(&pump.sources[i]);
  }
  return NULL;
}

int pump_start(struct sink *sink) {
  sink->wake = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
  sink->buffer = malloc(BUFFER_SIZE);
  if (sink->wake < 0 || !sink->buffer) return -errno;
  return -pthread_create(&(pthread_t){0}, NULL, serve, sink);
}
