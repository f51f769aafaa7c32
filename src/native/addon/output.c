// The pump's bindings. src/system/bindings/output.ts describes them.
#include "addon.h"

#include "pump.h"

#include <sys/eventfd.h>

static struct channel *channel_argument(struct call *call) { return channel_with_id(int_argument(call, 0)); }

static struct run_log log_arguments(struct call *call) {
  return (struct run_log){
      .fd = int_argument(call, 1), .capacity = number_argument(call, 2), .written = number_argument(call, 3)};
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

static void add_unlogged(void *context, const struct piece *piece) {
  struct call *call = context;
  napi_value unlogged = call->arguments[2], copy;
  uint32_t length;
  if (napi_get_array_length(call->env, unlogged, &length) != napi_ok) return;
  if (napi_create_buffer_copy(call->env, piece->size, piece->bytes, NULL, &copy) == napi_ok)
    napi_set_element(call->env, unlogged, length, copy);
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

static napi_value check_channel(struct call *call) {
  struct channel *channel = channel_argument(call);
  if (!channel) return numbers(call, 2, (double[]){0, 0});
  channel->report_drained = int_argument(call, 1);
  return numbers(call, 2, (double[]){channel_backlog(channel), -channel_log_error(channel)});
}

static napi_value say(struct call *call) {
  struct bytes line = bytes_argument(call, 0);
  return number(call, queue_own_line(line.start, line.size, number_argument(call, 1)));
}

static napi_value reader_progress(struct call *call) {
  return number(call, sink_progress(&pump.sinks[0]) + sink_progress(&pump.sinks[1]));
}

static napi_value read_news(struct call *call) {
  eventfd_read(pump.news, &(eventfd_t){0});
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
