// The threads that empty the files' queues. One writer serves all files in turn. If it is held up, the starter's thread
// adds another, which ends when it is no longer needed.
#include "logfile.h"

#include <sys/eventfd.h>

enum {
  HIGH_WATER = 1024 * 1024,            // a program waits while its file has more queued
  TOTAL_HIGH_WATER = 16 * HIGH_WATER,  // above this, it waits while its file has anything queued
  OVERHEAD = 256,
  MOST_WRITERS = 64,
  MOST_WRITERS_IN_A_DIRECTORY = 4,
  HELD_UP_MS = 20,
};

pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;

static atomic_size_t total_queued;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER, may_need_writer = PTHREAD_COND_INITIALIZER;
static struct log_file *ready, **ready_end = &ready;  // those that have a job and no writer, the longest waiting first
static struct log_job *done;
static int writers, idle_writers;
static int space = -1;

// An eventfd that is written, and never read, when a file that was found behind has caught up.
int log_space_descriptor(void) { return space; }

size_t log_high_water(void) { return total_queued > TOTAL_HIGH_WATER ? 0 : HIGH_WATER; }

static size_t cost_of(const struct log_job *job) {
  return job->request == LOG_APPEND ? OVERHEAD + job->text.bytes.size : 0;
}

// A FIFO or a device stalls by itself, whatever its directory's volume does.
static bool is_on_volume(const struct log_file *file) { return file->fd < 0 || file->is_regular; }

// A volume that hangs must not take every writer.
static struct log_file **next_to_serve(void) {
  struct log_file **link = &ready;
  while (*link && is_on_volume(*link) && (*link)->directory->writers >= MOST_WRITERS_IN_A_DIRECTORY)
    link = &(*link)->next_ready;
  return *link ? link : NULL;
}

static void make_ready(struct log_file *file) {
  file->next_ready = NULL;
  file->ready_at = now_ms();
  *ready_end = file;
  ready_end = &file->next_ready;
}

static void call_for_writer(void) { pthread_cond_signal(idle_writers > 0 ? &has_work : &may_need_writer); }

static void finish(struct log_file *file, struct log_job *job) {
  total_queued -= cost_of(job);
  if ((file->queued -= cost_of(job)) <= log_high_water() / 2) {
    if (file->is_awaited) eventfd_write(space, 1);
    file->is_stalled = file->is_awaited = false;
  }
  if (job->ticket <= 0) return free(job);
  job->next = done;
  done = job;
  news_raise();
}

// Needs the lock, and lets it go while it does the job.
static void serve_one(struct log_file **link) {
  struct log_file *file = *link;
  if (!(*link = file->next_ready)) ready_end = link;
  struct log_job *job = file->first;
  file->first = job->next;
  int share = is_on_volume(file);
  file->directory->writers += share;
  file->is_busy = true;
  if (ready) call_for_writer();
  pthread_mutex_unlock(&log_lock);
  log_file_note_progress(file);
  log_file_carry_out(file, job);
  if (job->text.block) shared_release(job->text.block);
  pthread_mutex_lock(&log_lock);
  file->directory->writers -= share;
  file->is_busy = false;
  finish(file, job);
  if (file->first) make_ready(file);
}

static void *write_files(void *unused) {
  pthread_mutex_lock(&log_lock);
  for (;;) {
    for (struct log_file **link; (link = next_to_serve());) serve_one(link);
    if (idle_writers > 0) break;
    idle_writers++;
    pthread_cond_wait(&has_work, &log_lock);
    idle_writers--;
  }
  writers--;
  pthread_mutex_unlock(&log_lock);
  return unused;
}

// The writers share this thread's descriptors, which is why no other thread starts them.
static void *start_writers(void *unused) {
  use_own_descriptor_table(news_descriptor(), space);
  pthread_mutex_lock(&log_lock);
  for (;;) {
    struct log_file **link = idle_writers == 0 && writers < MOST_WRITERS ? next_to_serve() : NULL;
    if (!link) {
      pthread_cond_wait(&may_need_writer, &log_lock);
      continue;
    }
    bool is_needed = writers == 0 || now_ms() - (*link)->ready_at >= HELD_UP_MS;
    if (is_needed && start_thread(write_files, NULL) == 0) writers++;
    pthread_mutex_unlock(&log_lock);
    usleep(HELD_UP_MS * 1000);
    pthread_mutex_lock(&log_lock);
  }
  return unused;
}

// Only the supervisor's thread calls this. Returns 0 or a negative errno.
int log_writers_start(void) {
  static bool started;
  if (started) return 0;
  if (space < 0 && (space = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) < 0) return -errno;
  int error = start_thread(start_writers, NULL);
  started = !error;
  return error;
}

// Queues a copy of the job. Returns 0 or a negative errno.
int log_file_ask(struct log_file *file, struct log_job asked) {
  struct log_job *job = malloc(sizeof *job);
  if (!job) return log_file_fail(file, LOG_QUEUEING, ENOMEM), -ENOMEM;
  *job = asked;
  if (job->text.block) shared_retain(job->text.block);
  pthread_mutex_lock(&log_lock);
  file->queued += cost_of(job);
  total_queued += cost_of(job);
  bool was_at_rest = !file->first && !file->is_busy;
  *(file->first ? &file->last->next : &file->first) = job;
  file->last = job;
  if (was_at_rest) make_ready(file), call_for_writer();
  pthread_mutex_unlock(&log_lock);
  return 0;
}

// A job with a ticket that has been done, for the caller to free; or NULL.
struct log_job *log_next_done(void) {
  pthread_mutex_lock(&log_lock);
  struct log_job *job = done;
  if (job) done = job->next;
  pthread_mutex_unlock(&log_lock);
  return job;
}
