// The log files' bindings. src/system/bindings/output.ts describes them.
#include "logfile.h"

static napi_value add_log_file(struct call *call) {
  struct bytes path = bytes_argument(call, 0);
  return number(call, log_file_new(path.start, path.size, int_argument(call, 1), int_argument(call, 2)));
}

static napi_value set_log_rules(struct call *call) {
  struct log_file *file = log_file_with_id(int_argument(call, 0));
  if (!file) return NULL;
  file->max_bytes = long_argument(call, 1);
  file->backups = int_argument(call, 2);
  return NULL;
}

static napi_value ask_log_file(struct call *call) {
  struct log_file *file = log_file_with_id(int_argument(call, 0));
  int request = int_argument(call, 1);
  if (file && request > LOG_APPEND && request <= LOG_CLOSE) log_file_ask(file, request);
  return NULL;
}

static napi_value append_to_log_file(struct call *call) {
  struct log_file *file = log_file_with_id(int_argument(call, 0));
  struct bytes text = bytes_argument(call, 1);
  struct shared *copy = file && text.size > 0 ? calloc(1, sizeof *copy + text.size) : NULL;
  if (!copy) return NULL;
  log_file_append(file, copy, (struct bytes){memcpy(copy + 1, text.start, text.size), text.size});
  shared_release(copy);
  return NULL;
}

static napi_value next_log_fault(struct call *call) {
  struct log_fault fault = log_next_fault();
  return numbers(call, 3, (double[]){fault.file, fault.step, -fault.error});
}

static napi_value await_log_writer(struct call *call) {
  int writer = int_argument(call, 0);
  if (writer < 0 || writer >= LOG_WRITERS) return numbers(call, 2, (double[]){0, 0});
  struct log_progress progress = log_writer_await(writer, long_argument(call, 1));
  return numbers(call, 2, (double[]){progress.asked, progress.done});
}

static napi_value read_log_file(struct call *call) {
  struct bytes path = bytes_argument(call, 0), into = bytes_argument(call, 2);
  struct log_read *request = malloc(sizeof *request + path.size + 1);
  if (!request) return number(call, -ENOMEM);
  *request = (struct log_read){
      .from = long_argument(call, 1), .most = into.size, .into = into.start, .answer_to = int_argument(call, 3)};
  *(char *)mempcpy(request->path, path.start, path.size) = '\0';
  return number(call, log_writer_read(request));
}

const struct binding logfile_bindings[] = {{"addLogFile", add_log_file},     {"setLogRules", set_log_rules},
                                           {"askLogFile", ask_log_file},     {"appendToLogFile", append_to_log_file},
                                           {"nextLogFault", next_log_fault}, {"awaitLogWriter", await_log_writer},
                                           {"readLogFile", read_log_file},   {0}};
