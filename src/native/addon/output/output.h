// The pump copies output from our pipes (sources) to our stdout and stderr (sinks). Each sink has a thread of its own,
// so a stalled reader blocks that thread and then the commands, but never the supervisor or the other stream.
// A channel is the sources of one instance. Its lock comes before any other, and is never held while a reader is
// awaited. In a pool, lines may also go to a log file (logfile/logfile.h) and to the supervisor (tap.c).
// Each file calls only those that are listed before it.
#pragma once
#include "logfile/logfile.h"

#include <pthread.h>

enum {
  TAIL_SIZE = 8192,
  BULK_SIZE = 16 * 1024,      // a source that holds this much at once is writing in bulk
  BATCH_SIZE = 64 * 1024,     // how much of its queue a sink writes before a source has a turn
  LONGEST_LINE = 256 * 1024,  // without its newline
  LONGEST_PREFIX = 4096,
  BUFFER_SIZE = 1024 * 1024,  // holds all of a full pipe, so that no read ends in the middle of a write
  HOOK_QUEUE_SIZE = 1024 * 1024,
  HOOK_LOW_WATER = HOOK_QUEUE_SIZE / 4,
  RUN_QUEUE_SIZE = 4 * 1024 * 1024,  // for all channels together; a sink with more queued is overfull
  MOST_CLOSED_CHANNELS = 256,        // whose output is still queued
};

enum stream { STDOUT_STREAM, STDERR_STREAM, HOOK_STREAM, STREAMS };
enum destination { NO_PIPE, TO_STDOUT, TO_STDERR, TO_NOWHERE };
enum { SINKS = 3 };
enum author { BY_RUN, BY_HOOK, BY_SUPERVISOR, AUTHORS };

// A run's log file: a ring, whose format docs/contributing/state-format.md describes.
struct run_log {
  int fd;  // -1 when nothing is kept
  int error;
  uint64_t capacity, written;
};

// Once it is shared, its bytes may not change.
struct piece {
  struct shared shared;
  struct piece *next;
  struct source *source;  // NULL for a log line of ours
  size_t size;
  char bytes[];
};

struct sink {
  int fd;     // -1 if it discards
  int ready;  // an epoll set of its sources and `wake`
  int wake;
  bool is_pipe, is_file;
  bool mid_line;  // this and the buffer belong to the sink's thread
  char *buffer;
  pthread_mutex_t queue_lock;
  struct piece *first, *last;
  struct source *waiting;  // see waits.c; the queue's lock guards it too
  int64_t review_at;       // 0 while none waits; the sink's thread owns this and the next
  bool hears_of_space;
  atomic_uint_fast64_t pieces_queued, pieces_written;
  atomic_size_t queued[AUTHORS];  // bytes
  atomic_bool busy;               // its thread holds bytes that came from no queue, and are not written yet
  atomic_uint_fast64_t written;   // or dropped
  atomic_int error;
};

// The channel's lock guards all that is not atomic. Only the supervisor's thread changes the first six.
struct source {
  struct channel *channel;
  enum stream stream;
  struct sink *sink;  // NULL if this source is not open
  int read_end, write_end;
  int ready;         // the epoll set of the thread that reads it
  bool watched;      // false from being found readable while paused, until the channel resumes
  bool chatty;       // in no epoll set; see pace.c
  uint64_t barrier;  // the sink must write this many pieces of its queue before it reads here again
  uint64_t ticket;   // its place in the order in which the channel's sources came to hold output; 0 for none
  bool bulk, enlarged, has_stage;
  int stage[2];  // a pipe that only we use
  char *tail;
  size_t tail_size;
  struct piece *unfinished;  // the start of a line
  int64_t unfinished_at;
  size_t filed;            // how much of that start the log file has been given
  struct log_file *file;   // or NULL
  bool is_waiting[SINKS];  // this and the next are guarded by each sink's queue lock
  struct source *next_waiting[SINKS];
  atomic_uint_fast64_t bytes_read, written;
  atomic_size_t queued;
  atomic_size_t plug;  // how much filler keeps the pipe full
};

// Used again after it is closed, and never freed, because a thread may still hold an event that points to it.
struct channel {
  int id;
  bool open, tapped;
  pthread_mutex_t lock;
  struct source sources[STREAMS];
  int arrivals;  // an epoll set, used only because it lists stdout and stderr in the order they became readable; or -1
  uint64_t tickets;
  struct run_log log;
  char *prefix;
  size_t prefix_size;
  atomic_bool paused, report_drained;
  atomic_int_fast64_t printed_at;  // 0 for never
  bool has_news;                   // this and the next are guarded by the news lock
  struct channel *next_with_news;
};

struct pump {
  struct sink sinks[SINKS];
  bool whole_lines;
  atomic_int hook_queue_short;  // an eventfd, raised while little of the hooks' output is queued
  atomic_bool report_idle, dropped_hook_output;
};

extern struct pump pump;

// Ends with an empty entry.
extern const struct binding output_bindings[];

static inline struct piece *piece_new(struct source *source, size_t size) {
  struct piece *piece = malloc(sizeof *piece + size);
  if (piece) *piece = (struct piece){.source = source, .size = size};
  return piece;
}

static inline void piece_release(struct piece *piece) { shared_release(&piece->shared); }

// run_log.c
void run_log_append(struct run_log *log, const char *bytes, size_t size);
size_t run_log_splice(struct run_log *log, int pipe, size_t size);

// news.c
void news_raise_for(struct channel *channel);
struct channel *news_next_channel(void);

// sink.c
struct sink *sink_of(enum destination destination);
bool sink_is_overfull(struct sink *sink);
void sink_write(struct sink *sink, struct source *source, const char *bytes, size_t size);
void sink_await_room(struct sink *sink);
double sink_progress(struct sink *sink);
void sink_review_later(struct source *source);

// tap.c
typedef void tap_handler(void *context, const struct piece *lines);
void tap_add(struct piece *lines);
void tap_take_all(tap_handler *handler, void *context);

// lines.c
struct piece *lines_complete(struct source *source, struct piece *piece, bool ends_run);
void lines_file_unfinished(struct source *source);
void lines_write_prefixed(struct sink *sink, struct piece *piece);

// queue.c
uint64_t queue_add(struct sink *sink, struct piece *piece);
bool queue_own_line(struct sink *sink, const char *bytes, size_t size, size_t most_waiting);
bool queue_write_some(struct sink *sink);
void piece_write(struct sink *sink, struct piece *piece);

// source.c. All but the first need the channel's lock.
size_t pipe_unread(int pipe);
int source_open(struct source *source, struct sink *sink, int ready);
void source_forget(struct source *source);
void source_close(struct source *source);
void source_plug(struct source *source);
bool source_unplug(struct source *source);
bool source_set_chatty(struct source *source, bool chatty);
void source_watch(struct source *source, bool watched);
bool source_may_be_read(struct source *source);
size_t source_read(struct source *source, int pipe, char *into, size_t most);
struct piece *source_take(struct source *source);
void source_log(struct source *source, const char *bytes, size_t size);
void source_queue(struct source *source, struct piece *piece, bool ends_run);
struct source *source_with_oldest_output(struct channel *channel);
void source_log_older_output(struct source *source);

// bulk.c. These need the channel's lock.
void bulk_enlarge_pipes(struct source *source);
void bulk_enlarge_pipe_for_file(struct source *source);
bool bulk_pass_on(struct source *source);

// linger.c
int linger_start(void);
int linger_begin(struct channel *channel);
bool linger_has_no_writer(struct source *source);
void linger_unwatch_if_ended(struct source *source);
int linger_next_hang_up(void);
bool linger_has_ended(struct channel *channel);

// hook_output.c
int hook_output_start(void);

// waits.c. Only the sink's thread calls these, and the first needs the channel's lock.
bool waits_for_file(struct source *source);
int waits_review(struct sink *sink, bool has_space);

// pace.c
struct pace {
  struct sink *sink;
  struct source *chatty;  // or NULL
  uint64_t chatty_read, written;
  int64_t ended_at;
  int quick_rounds;
  bool has_slept;
};

void pace_end_round(struct pace *pace, struct source *latest);

// pump.c
int pump_open(bool whole_lines);
int pump_start(enum destination destination, bool is_pipe, bool is_file);
bool pump_is_idle(void);

// channel.c. Only the supervisor's thread calls these.
struct cut {
  double logged;   // or a negative errno
  double backlog;  // see channel_backlog
  double tail_sizes[STREAMS];
  char tails[STREAMS][TAIL_SIZE];
};

struct measure {
  double printed, taken;
  bool pipe_full;
};

typedef void unlogged_handler(void *context, const struct piece *piece);

struct channel *channel_with_id(int id);
struct channel *channel_next_ended(void);
int channel_open(const int destinations[STREAMS], const char *prefix, size_t prefix_size);
void channel_copy_lines(struct channel *channel, struct log_file *out, struct log_file *err, bool tapped);
void channel_close(struct channel *channel);
void channel_pause(struct channel *channel, struct cut *cut, unlogged_handler *on_unlogged, void *context);
void channel_resume(struct channel *channel, struct run_log log);
double channel_swap_log(struct channel *channel, struct run_log log);
double channel_backlog(struct channel *channel);
int channel_log_error(struct channel *channel);
struct measure channel_measure(struct channel *channel);
ssize_t channel_peek(struct channel *channel, char into[TAIL_SIZE]);
