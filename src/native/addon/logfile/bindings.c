// The log files' bindings. src/system/bindings/log-files.ts describes them.
#include "logfile.h"

static struct log_file *file_argument(struct call *call) { return log_file_with_id(int_argument(call, 0)); }

static napi_value add_log_file(struct call *call) {
  int error = log_writers_start();
  return number(call, error ? error : log_file_new(bytes_argument(call, 0)));
}

static napi_value set_log_rules(struct call *call) {
  struct log_file *file = file_argument(call);
  if (!file) return NULL;
  file->max_bytes = long_argument(call, 1);
  file->backups = int_argument(call, 2);
  file->is_private = int_argument(call, 3) == 1;
  return NULL;
}

static napi_value ask_log_file(struct call *call) {
  struct log_file *file = file_argument(call);
  int request = int_argument(call, 1);
  if (!file || request <= LOG_APPEND || request > LOG_NOTHING) return number(call, -EINVAL);
  struct log_job job = {.request = request,
                        .ticket = long_argument(call, 2),
                        .from = long_argument(call, 3),
                        .into = bytes_argument(call, 4)};
  return number(call, log_file_ask(file, job));
}

static napi_value append_to_log_file(struct call *call) {
  struct log_file *file = file_argument(call);
  struct bytes lines = bytes_argument(call, 1);
  struct shared *copy = file && lines.size > 0 ? calloc(1, sizeof *copy + lines.size) : NULL;
  if (!copy) return NULL;
  lines.start = memcpy(copy + 1, lines.start, lines.size);
  log_file_is_behind(file);  // the supervisor never waits, but its lines too are dropped once the file is stalled
  log_file_append(file, (struct log_text){.block = copy, .bytes = lines});
  shared_release(copy);
  return NULL;
}

static napi_value next_log_fault(struct call *call) {
  struct log_fault fault = log_next_fault();
  return numbers(call, 3, (double[]){fault.file, fault.step, -fault.error});
}

static napi_value next_log_answer(struct call *call) {
  struct log_job *job = log_next_done();
  if (!job) return NULL;
  // Inodes are only compared, and differ in their low bits.
  double answer[] = {job->ticket, job->answer.got, job->answer.size, job->answer.inode % (1ULL << 53)};
  free(job);
  return numbers(call, COUNT(answer), answer);
}

static napi_value log_progress(struct call *call) {
  struct log_file *file = file_argument(call);
  return number(call, file ? log_file_progress(file) : 0);
}

const struct binding logfile_bindings[] = {{"addLogFile", add_log_file},     {"setLogRules", set_log_rules},
                                           {"askLogFile", ask_log_file},     {"appendToLogFile", append_to_log_file},
                                           {"nextLogFault", next_log_fault}, {"nextLogAnswer", next_log_answer},
                                           {"logProgress", log_progress},    {0}};
