// The supervisor's side of the pump. Nothing here waits for a reader.
#include "addon.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

#include "pump.h"

static struct sink *sink_argument(struct call *call, int index) {
  return &pump.sinks[int_argument(call, index) == STDERR_FILENO];
}

// Returns the descriptor that announces news.
static napi_value open_pump(struct call *call) {
  if ((pump.arrivals = epoll_create1(EPOLL_CLOEXEC)) < 0) return number(call, -errno);
  return number_or_errno(call, pump.news = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC));
}

static napi_value open_sink(struct call *call) {
  struct sink *sink = sink_argument(call, 0);
  sink->fd = int_argument(call, 0);
  sink->is_pipe = int_argument(call, 1);
  sink->is_file = int_argument(call, 2);
  return number(call, pump_start(sink));
}

// A real pipe, unlike Node's socket pairs, can be opened again as /dev/stdout. Returns its write end.
static napi_value open_source(struct call *call) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) < 0) return number(call, -errno);
  fchmod(ends[1], 0622);  // also by a command that has dropped root
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  struct source *source = &pump.sources[int_argument(call, 0)];
  source->read_end = ends[0];
  source->write_end = ends[1];
  source->sink = sink_argument(call, 1);
  source->recorded = int_argument(call, 2);
  struct epoll_event arrival = {.events = EPOLLIN | EPOLLET, .data.ptr = source};
  if (source->recorded) epoll_ctl(pump.arrivals, EPOLL_CTL_ADD, ends[0], &arrival);
  return number(call, ends[1]);
}

// Moves what the source holds now to its sink's queue. If it belongs in the log, a copy is added to `unlogged`.
static void set_aside(struct call *call, struct source *source, napi_value unlogged) {
  struct piece *piece = pump_take(source);
  if (!piece) return;
  napi_value copy;
  uint32_t length;
  bool wanted = source->recorded && pump.log.fd >= 0 && napi_get_array_length(call->env, unlogged, &length) == napi_ok;
  if (wanted && napi_create_buffer_copy(call->env, piece->size, piece->bytes, NULL, &copy) == napi_ok)
    napi_set_element(call->env, unlogged, length, copy);
  pump_enqueue(source->sink, piece);
}

// The caller's memory, because making JavaScript values here would lengthen every restart.
struct cut {
  double logged;   // or a negative errno
  double backlog;  // how much of the commands' output is queued
  double tail_sizes[COUNT(pump.sources)];
  char tails[COUNT(pump.sources)][TAIL_SIZE];
};

// Draws the line between two runs, without touching the disk.
static napi_value pause_output(struct call *call) {
  struct bytes memory = bytes_argument(call, 0);
  if (memory.size != sizeof(struct cut)) return number(call, -EINVAL);
  struct cut *cut = (struct cut *)memory.start;
  pump.paused = true;
  pthread_mutex_lock(&pump.capture_lock);
  int first = pump_earliest() - pump.sources;
  set_aside(call, &pump.sources[first], call->arguments[1]);
  set_aside(call, &pump.sources[!first], call->arguments[1]);
  set_aside(call, &pump.sources[2], NULL);
  for (size_t i = 0; i < COUNT(pump.sources); i++) {
    memcpy(cut->tails[i], pump.sources[i].tail, pump.sources[i].tail_size);
    cut->tail_sizes[i] = pump.sources[i].tail_size;
    pump.sources[i].tail_size = 0;
  }
  cut->logged = pump.log.error ? -pump.log.error : (double)pump.log.written;
  cut->backlog = pump.sinks[0].queued[false] + pump.sinks[1].queued[false];
  pump.log = (struct run_log){.fd = -1};
  pthread_mutex_unlock(&pump.capture_lock);
  return number(call, 0);
}

static napi_value resume_output(struct call *call) {
  pthread_mutex_lock(&pump.capture_lock);
  pump.log = (struct run_log){.fd = int_argument(call, 0), .capacity = number_argument(call, 1)};
  pump.paused = false;
  pthread_mutex_unlock(&pump.capture_lock);
  for (size_t i = 0; i < COUNT(pump.sinks); i++)
    if (pump.sinks[i].buffer) eventfd_write(pump.sinks[i].wake, 1);
  return NULL;
}

// Queues a line of our own, unless that many bytes of such lines are waiting already.
static napi_value say(struct call *call) {
  struct sink *sink = &pump.sinks[1];
  struct bytes line = bytes_argument(call, 0);
  struct piece *piece = sink->queued[true] < number_argument(call, 1) ? malloc(sizeof *piece + line.size) : NULL;
  if (!piece) return number(call, false);
  piece->own = true;
  piece->size = line.size;
  memcpy(piece->bytes, line.start, line.size);
  pump_enqueue(sink, piece);
  return number(call, true);
}

// Returns the bytes that the command has printed, the bytes that readers have taken, and whether a pipe is full.
static napi_value measure_output(struct call *call) {
  double printed = 0, taken = 0, full = false;
  for (size_t i = 0; i < COUNT(pump.sources); i++) {
    struct source *source = &pump.sources[i];
    if (!source->sink) continue;
    if (source->recorded) printed += source->taken + pump_unread(source->read_end);
    if (poll(&(struct pollfd){.fd = source->write_end, .events = POLLOUT}, 1, 0) == 0) full = true;
  }
  for (size_t i = 0; i < COUNT(pump.sinks); i++)
    taken += (double)pump.sinks[i].written - (pump.sinks[i].is_pipe ? pump_unread(pump.sinks[i].fd) : 0);
  return numbers(call, 3, (double[]){printed, taken, full});
}

// Says whether to be told when a sink falls idle. Returns whether all are idle now, how much of the commands' output
// is queued, and the errors of stdout, stderr and the log.
static napi_value read_news(struct call *call) {
  eventfd_read(pump.news, &(eventfd_t){0});
  pump.report_idle = int_argument(call, 0);
  struct sink *out = &pump.sinks[0], *err = &pump.sinks[1];
  double backlog = out->queued[false] + err->queued[false];
  bool idle = backlog + err->queued[true] == 0 && !out->busy && !err->busy;
  double log_error = __atomic_load_n(&pump.log.error, __ATOMIC_RELAXED);
  return numbers(call, 5, (double[]){idle, backlog, -out->error, -err->error, -log_error});
}

const struct binding output_bindings[] = {
    {"openPump", open_pump},           {"openSink", open_sink},         {"openSource", open_source},
    {"pauseOutput", pause_output},     {"resumeOutput", resume_output}, {"say", say},
    {"measureOutput", measure_output}, {"readNews", read_news},         {0}};
