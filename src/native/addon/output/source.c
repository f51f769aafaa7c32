// One pipe that runs or hooks write to, and what is kept of all that is read from it: its tail, and the run's log.
#include "output.h"

#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

size_t pipe_unread(int pipe) {
  int size = 0;
  ioctl(pipe, FIONREAD, &size);
  return size;
}

static int change_watch(struct source *source, int operation, bool watched) {
  source->watched = watched;
  struct epoll_event event = {.events = watched ? EPOLLIN : 0, .data.ptr = source};
  return epoll_ctl(source->ready, operation, source->read_end, &event) < 0 ? -errno : 0;
}

// `operation` adds it to its epoll sets, or deletes it from them.
static int enlist(struct source *source, int operation) {
  int arrivals = source->stream == HOOK_STREAM ? -1 : source->channel->arrivals;
  struct epoll_event arrival = {.events = EPOLLIN | EPOLLET, .data.ptr = source};
  if (arrivals >= 0 && epoll_ctl(arrivals, operation, source->read_end, &arrival) < 0 && errno != EEXIST) return -errno;
  return change_watch(source, operation, true);
}

// Returns whether it is chatty now. It stays so if epoll has no memory to take it back.
bool source_set_chatty(struct source *source, bool chatty) {
  if (source->chatty == chatty) return chatty;
  int error = enlist(source, chatty ? EPOLL_CTL_DEL : EPOLL_CTL_ADD);
  return source->chatty = chatty || error;
}

// A real pipe, unlike Node's socket pairs, can be opened again as /dev/stdout. After an error, close the source.
int source_open(struct source *source, struct sink *sink, int ready) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) < 0) return -errno;
  fchmod(ends[1], 0622);  // also by a command that has dropped root
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  source->read_end = ends[0];
  source->write_end = ends[1];
  source->sink = sink;
  source->ready = ready;
  if (!(source->tail = malloc(TAIL_SIZE))) return -ENOMEM;
  return enlist(source, EPOLL_CTL_ADD);
}

void source_forget(struct source *source) { change_watch(source, EPOLL_CTL_DEL, false); }

void source_close(struct source *source) {
  if (!source->sink) return;
  source_forget(source);  // closing is not enough while a child that is starting has a copy
  close(source->read_end);
  if (source->write_end >= 0) close(source->write_end);
  if (source->has_stage) close(source->stage[0]), close(source->stage[1]);
  free(source->tail);
  free(source->unfinished);
  source->sink = NULL;
  source->tail = NULL;
  source->unfinished = NULL;
  source->tail_size = source->barrier = source->ticket = source->bytes_read = source->plug = source->filed = 0;
  source->chatty = source->bulk = source->enlarged = source->has_stage = false;
}

// Fills a new pipe, so that a run blocks at its first write as it would at the old run's full pipe. Otherwise each new
// channel would add a pipe's worth to the queue of a sink that nobody reads.
void source_plug(struct source *source) {
  memset(source->tail, 0, TAIL_SIZE);
  fcntl(source->write_end, F_SETFL, O_NONBLOCK);
  for (ssize_t done; (done = write(source->write_end, source->tail, TAIL_SIZE)) > 0;) source->plug += done;
  fcntl(source->write_end, F_SETFL, 0);
}

// False while the plug must stay. Only the sink's thread calls this, which shows that its reader is not stalled.
bool source_unplug(struct source *source) {
  if (source->plug == 0) return true;
  if (sink_is_overfull(source->sink)) return false;
  ssize_t done = read(source->read_end, source->sink->buffer, source->plug < BUFFER_SIZE ? source->plug : BUFFER_SIZE);
  if (done > 0) source->plug -= done;
  return source->plug == 0;
}

void source_watch(struct source *source, bool watched) {
  if (source->sink && source->watched != watched) change_watch(source, EPOLL_CTL_MOD, watched);
}

// A paused source stays watched until it has output, which spares most restarts two system calls.
bool source_may_be_read(struct source *source) {
  bool paused = source->channel->paused;
  if (paused) source_watch(source, false);
  return source->sink && !paused;
}

static void add_to_tail(struct source *source, const char *bytes, size_t size) {
  size_t fresh = size < TAIL_SIZE ? size : TAIL_SIZE;
  size_t kept = source->tail_size < TAIL_SIZE - fresh ? source->tail_size : TAIL_SIZE - fresh;
  memmove(source->tail, source->tail + source->tail_size - kept, kept);
  memcpy(source->tail + kept, bytes + size - fresh, fresh);
  source->tail_size = kept + fresh;
}

// `pipe` is the source's own, or its stage.
size_t source_read(struct source *source, int pipe, char *into, size_t most) {
  ssize_t size = read(pipe, into, most);
  if (size <= 0) return 0;
  source->bytes_read += size;
  source->ticket = 0;
  if (source->stream != HOOK_STREAM) source->channel->printed_at = now_ms();
  add_to_tail(source, into, size);
  return size;
}

// All that the source holds now, or NULL.
struct piece *source_take(struct source *source) {
  size_t size = source->sink && source->plug == 0 ? pipe_unread(source->read_end) : 0;
  struct piece *piece = size ? piece_new(source, size) : NULL;
  if (piece) piece->size = source_read(source, source->read_end, piece->bytes, size);
  return piece;
}

void source_log(struct source *source, const char *bytes, size_t size) {
  struct run_log *log = &source->channel->log;
  if (log->error) return;
  run_log_append(log, bytes, size);
  if (log->error) news_raise_for(source->channel);
}

// The piece may be NULL. A hook never waits for a reader, so its output is dropped once too much is waiting.
void source_queue(struct source *source, struct piece *piece, bool ends_run) {
  if (pump.whole_lines) piece = lines_complete(source, piece, ends_run);
  if (!piece) return;
  if (source->stream != HOOK_STREAM || source->sink->queued[BY_HOOK] < HOOK_QUEUE_SIZE) {
    source->barrier = queue_add(source->sink, piece);
    return;
  }
  piece_release(piece);
  if (!atomic_exchange(&pump.dropped_hook_output, true)) news_raise();
}

// Which of stdout and stderr has the older unread output.
struct source *source_with_oldest_output(struct channel *channel) {
  struct epoll_event ready[2];
  int count = channel->arrivals < 0 ? 0 : epoll_wait(channel->arrivals, ready, COUNT(ready), 0);
  for (int i = 0; i < count; i++) {
    struct source *source = ready[i].data.ptr;
    if (!source->ticket) source->ticket = ++channel->tickets;
  }
  struct source *out = &channel->sources[STDOUT_STREAM], *err = &channel->sources[STDERR_STREAM];
  // A chatty source tells of no arrivals, and has most likely had output all along.
  if (out->chatty != err->chatty) return out->chatty ? out : err;
  return err->ticket && (!out->ticket || err->ticket < out->ticket) ? err : out;
}

// The two sinks' threads race, so the winner first logs what the other stream had before its own.
void source_log_older_output(struct source *source) {
  struct source *oldest = source_with_oldest_output(source->channel);
  if (oldest == source || !(oldest->ticket || oldest->chatty) || oldest->queued > BULK_SIZE) return;
  if (oldest->file && log_file_is_behind(oldest->file)) return;
  struct piece *piece = source_take(oldest);
  if (piece) source_log(oldest, piece->bytes, piece->size);
  source_queue(oldest, piece, false);
}
