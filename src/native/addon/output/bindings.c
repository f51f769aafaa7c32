// The pump's bindings. src/system/bindings/output.ts describes them.
#include "output.h"

static struct channel *channel_argument(struct call *call) { return channel_with_id(int_argument(call, 0)); }

static struct run_log log_arguments(struct call *call) {
  int fd = int_argument(call, 1);
  int64_t capacity = long_argument(call, 2), written = long_argument(call, 3);
  bool is_ring = capacity > 0 && written >= 0;
  return (struct run_log){.fd = fd, .error = fd < 0 || is_ring ? 0 : EINVAL, .capacity = capacity, .written = written};
}

static napi_value open_pump(struct call *call) { return number(call, pump_open(int_argument(call, 0))); }

static napi_value open_sink(struct call *call) {
  return number(call, pump_start(int_argument(call, 0), int_argument(call, 1), int_argument(call, 2)));
}

static napi_value open_channel(struct call *call) {
  int destinations[STREAMS] = {int_argument(call, 0), int_argument(call, 1), int_argument(call, 2)};
  struct bytes prefix = bytes_argument(call, 3);
  int id = channel_open(destinations, prefix.start, prefix.size);
  double answer[1 + STREAMS] = {id};
  for (enum stream stream = 0; stream < STREAMS && id >= 0; stream++)
    answer[1 + stream] = destinations[stream] ? channel_with_id(id)->sources[stream].write_end : -1;
  return numbers(call, COUNT(answer), answer);
}

static napi_value close_channel(struct call *call) {
  struct channel *channel = channel_argument(call);
  if (channel) channel_close(channel);
  return NULL;
}

static napi_value copy_lines(struct call *call) {
  struct channel *channel = channel_argument(call);
  struct log_file *out = log_file_with_id(int_argument(call, 1)), *err = log_file_with_id(int_argument(call, 2));
  if (channel) channel_copy_lines(channel, out, err, int_argument(call, 3));
  return NULL;
}

static napi_value start_lingering(struct call *call) { return number(call, linger_start()); }

static napi_value linger(struct call *call) {
  struct channel *channel = channel_argument(call);
  return number(call, channel ? linger_begin(channel) : -EINVAL);
}

static napi_value next_ended_channel(struct call *call) {
  struct channel *channel = channel_next_ended();
  return number(call, channel ? channel->id : -1);
}

static void push(struct call *call, napi_value array, napi_value value) {
  uint32_t length;
  if (napi_get_array_length(call->env, array, &length) == napi_ok) napi_set_element(call->env, array, length, value);
}

static napi_value copy_of(struct call *call, const struct piece *piece) {
  napi_value copy = NULL;
  napi_create_buffer_copy(call->env, piece->size, piece->bytes, NULL, &copy);
  return copy;
}

static void add_tapped(void *context, const struct piece *lines) {
  struct call *call = context;
  napi_value tapped = numbers(call, 2, (double[]){lines->source->channel->id, lines->source->stream});
  push(call, tapped, copy_of(call, lines));
  push(call, call->arguments[0], tapped);
}

static napi_value take_tapped(struct call *call) {
  tap_take_all(add_tapped, call);
  return NULL;
}

static void add_unlogged(void *context, const struct piece *piece) {
  struct call *call = context;
  push(call, call->arguments[2], copy_of(call, piece));
}

// The answer goes in the caller's memory, because making JavaScript values here would lengthen every restart.
static napi_value pause_channel(struct call *call) {
  struct channel *channel = channel_argument(call);
  struct bytes cut = bytes_argument(call, 1);
  if (!channel || cut.size != sizeof(struct cut)) return number(call, -EINVAL);
  channel_pause(channel, (struct cut *)cut.start, add_unlogged, call);
  return number(call, 0);
}

static napi_value resume_channel(struct call *call) {
  struct channel *channel = channel_argument(call);
  if (channel) channel_resume(channel, log_arguments(call));
  return NULL;
}

static napi_value swap_log(struct call *call) {
  struct channel *channel = channel_argument(call);
  return number(call, channel ? channel_swap_log(channel, log_arguments(call)) : -EINVAL);
}

static napi_value measure_channel(struct call *call) {
  struct channel *channel = channel_argument(call);
  struct measure measure = channel ? channel_measure(channel) : (struct measure){0};
  return numbers(call, 3, (double[]){measure.printed, measure.taken, measure.pipe_full});
}

static napi_value peek_channel(struct call *call) {
  struct channel *channel = channel_argument(call);
  struct bytes into = bytes_argument(call, 1);
  return number(call, channel && into.size >= TAIL_SIZE ? channel_peek(channel, (char *)into.start) : -1);
}

static napi_value last_output_age(struct call *call) {
  struct channel *channel = channel_argument(call);
  int64_t printed_at = channel ? channel->printed_at : 0;
  return number(call, printed_at ? now_ms() - printed_at : -1);
}

static napi_value check_channel(struct call *call) {
  struct channel *channel = channel_argument(call);
  if (!channel) return numbers(call, 2, (double[]){0, 0});
  channel->report_drained = int_argument(call, 1);
  return numbers(call, 2, (double[]){channel_backlog(channel), -channel_log_error(channel)});
}

static napi_value say(struct call *call) {
  struct bytes line = bytes_argument(call, 1);
  struct sink *sink = sink_of(int_argument(call, 0));
  bool can_say = sink && sink->buffer && line.size > 0;
  return number(call, can_say && queue_own_line(sink, line.start, line.size, long_argument(call, 2)));
}

static napi_value reader_progress(struct call *call) {
  return number(call, sink_progress(sink_of(TO_STDOUT)) + sink_progress(sink_of(TO_STDERR)));
}

static napi_value read_news(struct call *call) {
  news_clear();
  return numbers(call, 3, (double[]){-pump.sinks[0].error, -pump.sinks[1].error, pump.dropped_hook_output});
}

static napi_value next_channel_with_news(struct call *call) {
  struct channel *channel = news_next_channel();
  return number(call, channel ? channel->id : -1);
}

static napi_value await_idle(struct call *call) {
  pump.report_idle = true;
  return number(call, pump_is_idle());
}

static napi_value exit_now(struct call *call) { _exit(int_argument(call, 0)); }

const struct binding output_bindings[] = {{"openPump", open_pump},
                                          {"openSink", open_sink},
                                          {"openChannel", open_channel},
                                          {"closeChannel", close_channel},
                                          {"copyLines", copy_lines},
                                          {"takeTapped", take_tapped},
                                          {"startLingering", start_lingering},
                                          {"linger", linger},
                                          {"nextEndedChannel", next_ended_channel},
                                          {"peekChannel", peek_channel},
                                          {"lastOutputAge", last_output_age},
                                          {"pauseChannel", pause_channel},
                                          {"resumeChannel", resume_channel},
                                          {"swapLog", swap_log},
                                          {"measureChannel", measure_channel},
                                          {"checkChannel", check_channel},
                                          {"say", say},
                                          {"readerProgress", reader_progress},
                                          {"readNews", read_news},
                                          {"nextChannelWithNews", next_channel_with_news},
                                          {"awaitIdle", await_idle},
                                          {"exit", exit_now},
                                          {0}};
