// The log files that a supervisord file names. Each has a queue of jobs, and only the writers' threads touch a volume.
// So a file that is full or stalled loses its own lines, and never stops a program, another file or the supervisor.
// Each file of this folder calls only those that are listed before it.
#pragma once
#include "system/system.h"

#include <pthread.h>

enum log_request { LOG_APPEND, LOG_REOPEN, LOG_CLEAR, LOG_CLOSE, LOG_READ, LOG_READ_BACKUP, LOG_NOTHING };
enum log_step { LOG_OPENING, LOG_WRITING, LOG_ROTATING, LOG_QUEUEING, LOG_STEPS };

// As a rule these are whole lines. If they end within one, the same author may continue it.
struct log_text {
  struct shared *block;  // holds the bytes
  struct bytes bytes;
  const void *author;
  bool continues;
};

struct log_answer {
  int64_t got;  // or a negative errno
  int64_t size;
  uint64_t inode;
};

struct log_job {
  struct log_job *next;
  enum log_request request;
  struct log_text text;
  int64_t ticket;     // if it is above 0, the supervisor is told once the job is done
  int64_t from;       // where a read starts; below 0, it counts from the end
  struct bytes into;  // the supervisor keeps this until it is told
  struct log_answer answer;
};

// Files in one directory are likely to hang together.
struct log_directory {
  int writers;  // those that are busy with its regular files
  atomic_uint_fast64_t progress;
};

// Never freed, because a sink's thread may still point to it.
struct log_file {
  int id;
  char *path;
  struct log_directory *directory;
  atomic_bool is_private;
  atomic_int_fast64_t max_bytes;  // 0 for no rotation
  atomic_int backups;
  atomic_int authors;  // how many pipes are copied to it

  atomic_int errors[LOG_STEPS];  // the first of each step
  bool told[LOG_STEPS];          // to the supervisor, whose thread owns this

  // The queue, which `log_lock` guards.
  struct log_job *first, *last;
  struct log_file *next_ready;
  int64_t ready_at;
  bool is_busy, is_awaited;
  atomic_size_t queued;
  atomic_uint_fast64_t progress;  // changes whenever a writer gets on with it
  atomic_bool is_stalled;         // from a wait in vain until the queue is short again
  uint64_t seen_progress;
  int64_t seen_at, waited_ms;

  // The writer that is busy with the file owns these.
  int fd;  // or a negative errno
  bool is_regular;
  const void *unfinished_by;                 // the author of a last line that has no newline yet
  int64_t retry_open_at, retry_rotation_at;  // a time, and a size
};

// Ends with an empty entry.
extern const struct binding logfile_bindings[];

// path.c. Each returns a descriptor or a negative errno: EMLINK for a link that root may not trust.
int log_path_directory(const char *path, const char **name);
int log_path_open_to_append(const char *path, bool is_private, bool *is_regular);
int log_path_open_to_read(const char *path);

// table.c. Any thread may call the first two, and only the supervisor's the rest.
struct log_fault {
  int file;  // -1 for none
  enum log_step step;
  int error;
};

void log_file_fail(struct log_file *file, enum log_step step, int error);
void log_file_note_progress(struct log_file *file);
int log_file_new(struct bytes path);
struct log_file *log_file_with_id(int id);
struct log_fault log_next_fault(void);

// read.c and file.c. Only the file's writer calls these.
struct log_answer log_file_read(const struct log_file *file, const struct log_job *job);
void log_file_carry_out(struct log_file *file, struct log_job *job);

// writers.c
extern pthread_mutex_t log_lock;
int log_writers_start(void);
int log_space_descriptor(void);
size_t log_high_water(void);
int log_file_ask(struct log_file *file, struct log_job job);
struct log_job *log_next_done(void);

// pressure.c. Any thread may call these.
uint64_t log_file_progress(struct log_file *file);
bool log_file_is_behind(struct log_file *file);
void log_file_append(struct log_file *file, struct log_text text);
