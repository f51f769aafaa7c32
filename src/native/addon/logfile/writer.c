// The queues of the log files, each with a thread that empties it.
#include "logfile.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>

enum {
  HIGH_WATER = 1024 * 1024,  // sinks wait above this, so a healthy volume loses nothing
  LOW_WATER = HIGH_WATER / 2,
  MOST_QUEUED = 32 * HIGH_WATER,  // the ends of runs are queued without a wait
  PATIENCE_MS = 1000,
  OVERHEAD = 128,
};

struct job {
  struct job *next;
  struct log_file *file;
  enum log_request request;
  struct shared *block;  // holds the lines
  struct bytes lines;
  struct log_read *read;  // in place of the last four
};

struct log_writer {
  bool started;
  int room;  // an eventfd, raised when the queue has fallen to LOW_WATER
  pthread_mutex_t lock;
  pthread_cond_t has_jobs;
  struct job *first, *last;
  atomic_size_t queued;
  atomic_bool stalled;  // from a wait in vain until the queue is short again
  atomic_uint_fast64_t asked, done, report_at;
};

static struct log_writer writers[LOG_WRITERS];
static struct log_file **files;
static int file_count;
static atomic_bool has_faults;

static size_t cost_of(struct bytes lines) { return OVERHEAD + lines.size; }

static struct job *next_job(struct log_writer *writer) {
  pthread_mutex_lock(&writer->lock);
  while (!writer->first) pthread_cond_wait(&writer->has_jobs, &writer->lock);
  struct job *job = writer->first;
  writer->first = job->next;
  pthread_mutex_unlock(&writer->lock);
  return job;
}

static void *serve(void *argument) {
  struct log_writer *writer = argument;
  for (;;) {
    struct job *job = next_job(writer);
    if (job->read)
      log_read_carry_out(job->read);
    else
      log_file_carry_out(job->file, job->request, job->lines);
    size_t cost = cost_of(job->lines), left = writer->queued -= cost;
    if (job->block) shared_release(job->block);
    free(job->read);
    free(job);
    if (left <= LOW_WATER) writer->stalled = false;
    if (left <= LOW_WATER && left + cost > LOW_WATER) eventfd_write(writer->room, 1);
    if (++writer->done == writer->report_at) news_raise();
  }
  return NULL;
}

static void enqueue(struct log_writer *writer, struct job *job) {
  writer->queued += cost_of(job->lines);
  pthread_mutex_lock(&writer->lock);
  *(writer->first ? &writer->last->next : &writer->first) = job;
  writer->last = job;
  writer->asked++;
  pthread_mutex_unlock(&writer->lock);
  pthread_cond_signal(&writer->has_jobs);
}

static void add_job(struct log_file *file, enum log_request request, struct shared *block, struct bytes lines) {
  struct job *job = malloc(sizeof *job);
  if (!job) return log_file_fail(file, LOG_QUEUEING, ENOMEM);
  if (block) shared_retain(block);
  *job = (struct job){.file = file, .request = request, .block = block, .lines = lines};
  enqueue(file->writer, job);
}

void log_file_append(struct log_file *file, struct shared *block, struct bytes lines) {
  struct log_writer *writer = file->writer;
  if (writer->queued > (writer->stalled ? HIGH_WATER : MOST_QUEUED))
    log_file_fail(file, LOG_QUEUEING, ENOBUFS);
  else
    add_job(file, LOG_APPEND, block, lines);
}

void log_file_ask(struct log_file *file, enum log_request request) { add_job(file, request, NULL, (struct bytes){0}); }

// A volume that does not take half of the queue in a second counts as stalled, and is not waited for again.
void log_file_await_room(struct log_file *file) {
  struct log_writer *writer = file->writer;
  if (writer->queued <= HIGH_WATER || writer->stalled) return;
  eventfd_read(writer->room, &(eventfd_t){0});
  size_t before = writer->queued;
  if (before <= HIGH_WATER || poll(&(struct pollfd){.fd = writer->room, .events = POLLIN}, 1, PATIENCE_MS) != 0) return;
  if (writer->queued > HIGH_WATER && writer->queued + LOW_WATER > before) writer->stalled = true;
}

void log_file_fail(struct log_file *file, enum log_step step, int error) {
  if (!atomic_compare_exchange_strong(&file->errors[step], &(int){0}, error)) return;
  has_faults = true;
  news_raise();
}

// Tells of each step's first fault once.
struct log_fault log_next_fault(void) {
  if (!atomic_exchange(&has_faults, false)) return (struct log_fault){.file = -1};
  for (int id = 0; id < file_count; id++) {
    for (enum log_step step = 0; step < LOG_STEPS; step++) {
      if (!files[id]->errors[step] || files[id]->told[step]) continue;
      files[id]->told[step] = has_faults = true;
      return (struct log_fault){id, step, files[id]->errors[step]};
    }
  }
  return (struct log_fault){.file = -1};
}

// Makes it news when the writer has done `count` jobs in all.
struct log_progress log_writer_await(int writer, uint64_t count) {
  writers[writer].report_at = count;
  return (struct log_progress){writers[writer].asked, writers[writer].done};
}

static int start(struct log_writer *writer) {
  if (writer->started) return 0;
  if ((writer->room = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) < 0) return -errno;
  writer->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  writer->has_jobs = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
  int error = pthread_create(&(pthread_t){0}, NULL, serve, writer);
  if (error) close(writer->room);
  writer->started = !error;
  return -error;
}

// The files of one directory share a writer. A directory that nothing writes to gets the one that is taken last.
static struct log_writer *writer_beside(const char *path) {
  const char *slash = strrchr(path, '/');
  size_t size = slash ? slash + 1 - path : 0;
  for (int id = 0; id < file_count; id++)
    if (!strncmp(files[id]->path, path, size) && !strchr(files[id]->path + size, '/')) return files[id]->writer;
  return &writers[LOG_WRITERS - 1];
}

// Frees the request, now or once it is done. Returns 0 or a negative errno.
int log_writer_read(struct log_read *request) {
  struct log_writer *writer = writer_beside(request->path);
  int error = start(writer);
  struct job *job = error ? NULL : malloc(sizeof *job);
  if (!job) {
    free(request);
    return error ? error : -ENOMEM;
  }
  *job = (struct job){.read = request};
  enqueue(writer, job);
  return 0;
}

// Returns the file's id. Nothing is opened until a request comes.
int log_file_new(const char *path, size_t path_size, int writer, bool is_private) {
  int error = writer >= 0 && writer < LOG_WRITERS ? start(&writers[writer]) : -EINVAL;
  if (error) return error;
  struct log_file **grown = realloc(files, (file_count + 1) * sizeof *files);
  if (grown) files = grown;
  struct log_file *file = grown ? malloc(sizeof *file + path_size + 1) : NULL;
  if (!file) return -ENOMEM;
  char *copy = memcpy(file + 1, path, path_size);
  copy[path_size] = '\0';
  *file = (struct log_file){
      .id = file_count, .path = copy, .is_private = is_private, .writer = &writers[writer], .fd = -EBADF};
  files[file_count] = file;
  return file_count++;
}

struct log_file *log_file_with_id(int id) {
  return id >= 0 && id < file_count ? files[id] : NULL;
}
