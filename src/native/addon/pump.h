// Copies output from our pipes (sources) to our stdout and stderr (sinks). Each sink has a thread of its own, so a
// stalled reader blocks that thread and then the command, but never the supervisor or the other stream.
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "run_log.h"

enum { TAIL_SIZE = 8192 };

struct piece {
  struct piece *next;
  bool own;  // a log line of ours
  size_t size;
  char bytes[];
};

struct sink {
  int fd, wake;
  bool is_pipe, is_file, mid_line;
  char *buffer;
  pthread_mutex_t queue_lock;
  struct piece *first, *last;
  atomic_bool busy;         // its thread holds bytes that are not written yet
  atomic_size_t queued[2];  // bytes, indexed by piece.own
  atomic_uint_fast64_t written;
  atomic_int error;
};

struct source {
  int read_end, write_end;
  struct sink *sink;  // NULL if this source is not open
  bool recorded, bulk, enlarged, has_stage;
  int stage[2];  // a pipe that only we use
  atomic_uint_fast64_t taken;
  uint64_t ticket;  // its place in the order in which sources came to hold output; 0 for none
  size_t tail_size;
  char tail[TAIL_SIZE];
};

struct pump {
  struct sink sinks[2];
  struct source sources[3];
  pthread_mutex_t capture_lock;  // held from reading a source until its tail and the log have the bytes
  struct run_log log;
  int arrivals;  // an epoll set, used only because it lists the recorded sources in the order they became readable
  uint64_t tickets;
  atomic_bool paused, report_idle;
  int news;  // an eventfd, raised on an error and, if asked for, when a sink falls idle
};

extern struct pump pump;

int pump_start(struct sink *sink);
void pump_enqueue(struct sink *sink, struct piece *piece);
size_t pump_unread(int pipe);

// These need the capture lock.
struct source *pump_earliest(void);
struct piece *pump_take(struct source *source);
