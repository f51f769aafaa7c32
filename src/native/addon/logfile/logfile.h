// The log files that a supervisord file names. Only a writer's thread touches their volume, so one that is full or
// stalled costs lines, and never stops a program or the supervisor.
#pragma once
#include "system/system.h"

enum { LOG_WRITERS = 4, LOG_IS_OUR_STREAM = -100000 };

enum log_request { LOG_APPEND, LOG_REOPEN, LOG_CLEAR, LOG_CLOSE };
enum log_step { LOG_OPENING, LOG_WRITING, LOG_ROTATING, LOG_QUEUEING, LOG_STEPS };

// Never freed, because a sink's thread may still point to it. Its writer's thread owns the last four.
struct log_file {
  int id;
  char *path;
  bool is_private;
  atomic_int_fast64_t max_bytes;  // 0 for no rotation
  atomic_int backups;
  struct log_writer *writer;
  atomic_int errors[LOG_STEPS];  // the first of each step
  bool told[LOG_STEPS];          // to the supervisor, whose thread owns this
  int fd;                        // or a negative errno, or LOG_IS_OUR_STREAM
  bool is_regular;
  int64_t retry_open_at, retry_rotation_at;  // a time, and a size
};

struct log_fault {
  int file;  // -1 for none
  enum log_step step;
  int error;
};

// The caller keeps `into` and the pipe `answer_to` until the answer has come.
struct log_read {
  int64_t from, most;  // a negative `from` counts from the end
  char *into;
  int answer_to;
  char path[];
};

struct log_progress {
  uint64_t asked, done;
};

// Ends with an empty entry.
extern const struct binding logfile_bindings[];

// writer.c. Any thread may call the first three, and only the supervisor's the rest.
void log_file_append(struct log_file *file, struct shared *block, struct bytes lines);
void log_file_await_room(struct log_file *file);
void log_file_fail(struct log_file *file, enum log_step step, int error);
int log_file_new(const char *path, size_t path_size, int writer, bool is_private);
struct log_file *log_file_with_id(int id);
void log_file_ask(struct log_file *file, enum log_request request);
int log_writer_read(struct log_read *request);
struct log_fault log_next_fault(void);
struct log_progress log_writer_await(int writer, uint64_t count);

// file.c. Only the file's writer calls this.
void log_file_carry_out(struct log_file *file, enum log_request request, struct bytes lines);

// read.c. Only a writer calls this.
void log_read_carry_out(const struct log_read *request);

// path.c. Each returns a descriptor or a negative errno: EMLINK for a link that root may not trust.
int log_path_directory(const char *path, const char **name);
int log_path_open_to_append(const char *path, bool is_private, bool *is_regular);
int log_path_open_to_read(const char *path);
