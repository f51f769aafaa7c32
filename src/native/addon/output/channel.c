// The supervisor's side of one instance's pipes. Nothing here waits for a reader, or for another channel.
#include "output.h"

#include <math.h>
#include <poll.h>
#include <sys/epoll.h>

static struct channel **channels;
static int channel_count, open_count;

struct channel *channel_with_id(int id) {
  return id >= 0 && id < channel_count && channels[id]->open ? channels[id] : NULL;
}

// A lingering channel that nothing can write to any more, or NULL.
struct channel *channel_next_ended(void) {
  for (int id; (id = linger_next_hang_up()) >= 0;) {
    struct channel *channel = channel_with_id(id);
    if (channel && linger_has_ended(channel)) return channel;
  }
  return NULL;
}

// How much of its runs' output is queued. Any share of an overfull queue counts as endless.
double channel_backlog(struct channel *channel) {
  double backlog = 0;
  for (struct source *source = channel->sources; source < channel->sources + HOOK_STREAM; source++)
    backlog += source->queued > 0 && source->sink && sink_is_overfull(source->sink) ? INFINITY : (double)source->queued;
  return backlog;
}

// A closed channel's prefix is needed until all its output is written.
static struct channel *unused_channel(void) {
  for (int id = 0; id < channel_count; id++) {
    struct channel *channel = channels[id];
    if (!channel->open && channel_backlog(channel) + channel->sources[HOOK_STREAM].queued == 0) return channel;
  }
  struct channel **grown = realloc(channels, (channel_count + 1) * sizeof *channels);
  if (!grown) return NULL;
  channels = grown;
  struct channel *channel = malloc(sizeof *channel);
  if (!channel) return NULL;
  *channel = (struct channel){.id = channel_count, .lock = PTHREAD_MUTEX_INITIALIZER, .log.fd = -1, .paused = true};
  for (enum stream stream = 0; stream < STREAMS; stream++)
    channel->sources[stream] = (struct source){.channel = channel, .stream = stream};
  return channels[channel_count++] = channel;
}

static int open_source(struct source *source, struct sink *sink) {
  if (!sink || !sink->buffer) return -EINVAL;
  int ready = source->stream == HOOK_STREAM ? hook_output_start() : sink->ready;
  return ready < 0 ? ready : source_open(source, sink, ready);
}

static int open_sources(struct channel *channel, const int destinations[STREAMS]) {
  bool has_two = destinations[STDOUT_STREAM] && destinations[STDERR_STREAM];
  channel->arrivals = has_two ? epoll_create1(EPOLL_CLOEXEC) : -1;
  int error = has_two && channel->arrivals < 0 ? -errno : 0;
  for (enum stream stream = 0; stream < STREAMS && !error; stream++)
    if (destinations[stream]) error = open_source(&channel->sources[stream], sink_of(destinations[stream]));
  // The lowest free id is taken, so a high one means that many closed channels still wait for a reader.
  bool is_crowded = channel->id >= open_count + MOST_CLOSED_CHANNELS;
  for (struct source *source = channel->sources; source < channel->sources + HOOK_STREAM && !error; source++)
    if (source->sink && (is_crowded || sink_is_overfull(source->sink))) source_plug(source);
  return error;
}

// Returns the id of the channel, which starts paused.
int channel_open(const int destinations[STREAMS], const char *prefix, size_t prefix_size) {
  if (prefix_size > (pump.whole_lines ? LONGEST_PREFIX : 0)) return -EINVAL;
  struct channel *channel = unused_channel();
  char *copy = channel ? realloc(channel->prefix, prefix_size + 1) : NULL;
  if (!copy) return -ENOMEM;
  if (prefix_size > 0) memcpy(copy, prefix, prefix_size);
  pthread_mutex_lock(&channel->lock);
  open_count++;
  channel->open = true;
  channel->printed_at = 0;
  channel->prefix = copy;
  channel->prefix_size = prefix_size;
  int error = open_sources(channel, destinations);
  pthread_mutex_unlock(&channel->lock);
  if (error) channel_close(channel);
  return error ? error : channel->id;
}

static void set_file(struct source *source, struct log_file *file) {
  if (source->file) source->file->authors--;
  if ((source->file = file)) file->authors++;
}

// Has the lines of stdout and of stderr copied to files, either of which may be NULL, and to the tap.
void channel_copy_lines(struct channel *channel, struct log_file *out, struct log_file *err, bool tapped) {
  pthread_mutex_lock(&channel->lock);
  set_file(&channel->sources[STDOUT_STREAM], out);
  set_file(&channel->sources[STDERR_STREAM], err);
  channel->tapped = tapped;
  pthread_mutex_unlock(&channel->lock);
}

// It must be paused.
void channel_close(struct channel *channel) {
  channel_copy_lines(channel, NULL, NULL, false);
  open_count--;
  pthread_mutex_lock(&channel->lock);
  for (enum stream stream = 0; stream < STREAMS; stream++) source_close(&channel->sources[stream]);
  if (channel->arrivals >= 0) close(channel->arrivals);
  channel->open = channel->report_drained = false;
  pthread_mutex_unlock(&channel->lock);
}

// Returns how much the old log was given, or a negative errno.
static double swap_log(struct channel *channel, struct run_log log) {
  struct run_log old = channel->log;
  channel->log = log;
  return old.error ? -old.error : (double)old.written;
}

// Draws the line between two runs. So that it touches no disk, what the log still lacks goes to `on_unlogged`.
void channel_pause(struct channel *channel, struct cut *cut, unlogged_handler *on_unlogged, void *context) {
  channel->paused = true;  // first, so that a sink's thread cannot keep winning the lock
  pthread_mutex_lock(&channel->lock);
  enum stream oldest = source_with_oldest_output(channel)->stream;
  enum stream order[STREAMS] = {oldest, oldest == STDOUT_STREAM ? STDERR_STREAM : STDOUT_STREAM, HOOK_STREAM};
  for (size_t i = 0; i < COUNT(order); i++) {
    struct source *source = &channel->sources[order[i]];
    struct piece *piece = source_take(source);
    if (piece && source->stream != HOOK_STREAM && channel->log.fd >= 0) on_unlogged(context, piece);
    source_queue(source, piece, true);
    if (source->tail_size > 0) memcpy(cut->tails[source->stream], source->tail, source->tail_size);
    cut->tail_sizes[source->stream] = source->tail_size;
    source->tail_size = 0;
  }
  cut->logged = swap_log(channel, (struct run_log){.fd = -1});
  cut->backlog = channel_backlog(channel);
  pthread_mutex_unlock(&channel->lock);
}

void channel_resume(struct channel *channel, struct run_log log) {
  pthread_mutex_lock(&channel->lock);
  channel->log = log;
  channel->paused = false;
  for (struct source *source = channel->sources; source < channel->sources + STREAMS; source++) {
    // A single command's next run comes after all that is queued. In a pool, that could be another instance's flood.
    if (source->sink && !pump.whole_lines) source->barrier = source->sink->pieces_queued;
    source_watch(source, true);
  }
  pthread_mutex_unlock(&channel->lock);
}

double channel_swap_log(struct channel *channel, struct run_log log) {
  pthread_mutex_lock(&channel->lock);
  double logged = swap_log(channel, log);
  pthread_mutex_unlock(&channel->lock);
  return logged;
}

int channel_log_error(struct channel *channel) {
  pthread_mutex_lock(&channel->lock);
  int error = channel->log.error;
  pthread_mutex_unlock(&channel->lock);
  return error;
}

// Of the runs' output alone: what hooks print says nothing of the command. Takes no lock, which a slow disk may hold.
struct measure channel_measure(struct channel *channel) {
  struct measure measure = {0};
  for (struct source *source = channel->sources; source < channel->sources + HOOK_STREAM; source++) {
    if (!source->sink) continue;
    measure.printed += source->plug > 0 ? 0 : source->bytes_read + pipe_unread(source->read_end);
    measure.taken += source->written;
    measure.pipe_full |= poll(&(struct pollfd){.fd = source->write_end, .events = POLLOUT}, 1, 0) == 0;
  }
  return measure;
}

// Copies the tail of the run's stdout, and returns its size. It is -1 if the run may have printed more than that.
ssize_t channel_peek(struct channel *channel, char into[TAIL_SIZE]) {
  if (pthread_mutex_trylock(&channel->lock) != 0) return -1;  // a slow disk may hold it
  struct source *source = &channel->sources[channel->sources[STDOUT_STREAM].sink ? STDOUT_STREAM : STDERR_STREAM];
  ssize_t size =
      source->sink && !channel->paused && pipe_unread(source->read_end) == 0 ? (ssize_t)source->tail_size : -1;
  if (size > 0) memcpy(into, source->tail, size);
  pthread_mutex_unlock(&channel->lock);
  return size;
}
