// Drives the pump as the supervisor does, but without Node, which cannot run under ThreadSanitizer. Threads stand in
// for the runs, the hooks and the readers. `pump-driver lines` is a pool, and `pump-driver bytes` a single command.
// A pool also writes and reads log files in the working directory, feeds the tap, and lets its channels linger.
// Its runs' logs go through the volume's thread, as in a named state directory.
#include "output/output.h"

#include <stdio.h>

enum { INSTANCES = 6, RUNS = 60, RUNS_PER_CHANNEL = 20, PREFIX_SIZE = 4, LOG_CAPACITY = 64 * 1024 };
enum { FILE_SIZE = 1024 * 1024, BACKUPS = 200, CHATTY_LINES = 300 };

struct writer {
  pthread_t thread;
  int fd;
  char letter;
  size_t line_size, lines;
  atomic_bool done;
};

struct instance {
  struct channel *channel;
  struct writer writers[STREAMS];
  int runs, log_fd;
};

static bool is_pool;
static struct log_file *shared_file, *full_file;
static size_t bytes_tapped, bytes_tailed;
static atomic_size_t letters_written, letters_read, torn_lines;

// What the locks are replaced with, to show that the sanitizer notices.
int skip_lock(pthread_mutex_t *lock) { return (void)lock, 0; }

// The sanitizer tells descriptors apart by their numbers alone.
void use_own_descriptor_table(int kept, int also_kept) { (void)kept, (void)also_kept; }

static void *write_lines(void *argument) {
  struct writer *writer = argument;
  char *line = malloc(writer->line_size + 1);
  memset(line, writer->letter, writer->line_size);
  line[writer->line_size] = '\n';
  for (size_t i = 0; i < writer->lines; i++) {
    if (write(writer->fd, line, writer->line_size + 1) < 0) abort();
    if (writer->lines == CHATTY_LINES) usleep(20);
  }
  if (writer->letter >= 'a') letters_written += writer->lines * writer->line_size;
  free(line);
  writer->done = true;
  return NULL;
}

// A run's line is its prefix and then one small letter, repeated. Hooks write capitals, and may be dropped.
static void *read_lines(void *argument) {
  FILE *from = fdopen((intptr_t)argument, "r");
  char *line = NULL;
  size_t room = 0;
  for (ssize_t size; (size = getline(&line, &room, from)) > 0;) {
    size_t letters = 0;
    for (ssize_t i = 0; i < size; i++) letters += line[i] >= 'a' && line[i] <= 'z';
    bool is_whole = size > PREFIX_SIZE && strspn(line + PREFIX_SIZE, (char[]){'a' + line[0] - '0', 0}) == letters &&
                    letters + PREFIX_SIZE + 1 == (size_t)size;
    if (is_pool && letters > 0 && !is_whole) torn_lines++;
    letters_read += letters;
  }
  return NULL;
}

static void open_sink(int fd) {
  int ends[2];
  if (pipe(ends) < 0 || dup2(ends[1], fd) < 0 || pump_start(fd, true, false) < 0) abort();
  pthread_create(&(pthread_t){0}, NULL, read_lines, (void *)(intptr_t)ends[0]);
}

static struct run_log log_of(struct instance *instance) {
  return (struct run_log){.fd = instance->log_fd, .capacity = LOG_CAPACITY};
}

static void start_run(struct instance *instance, int number) {
  static const size_t line_sizes[] = {1, 100, 9000, 70000, LONGEST_LINE + 100};
  if (!instance->channel) {
    char prefix[PREFIX_SIZE] = {'0' + number, ' ', '|', ' '};
    instance->channel = channel_with_id(channel_open((int[]){1, 2, 2}, prefix, is_pool ? PREFIX_SIZE : 0));
    if (is_pool) channel_copy_lines(instance->channel, shared_file, shared_file, number % 2);
    pthread_mutex_lock(&instance->channel->lock);
    if (rand() % 2) source_plug(&instance->channel->sources[STDOUT_STREAM]);
    pthread_mutex_unlock(&instance->channel->lock);
  }
  for (enum stream stream = 0; stream < STREAMS; stream++) {
    struct writer *writer = &instance->writers[stream];
    *writer = (struct writer){.fd = instance->channel->sources[stream].write_end,
                              .letter = (stream == HOOK_STREAM ? 'A' : 'a') + number,
                              .line_size = line_sizes[rand() % COUNT(line_sizes)],
                              .lines = rand() % (is_pool ? 3 : 16)};  // a single command's reach the bulk path
    if (writer->line_size == 1 && rand() % 2) writer->lines = CHATTY_LINES;
    pthread_create(&writer->thread, NULL, write_lines, writer);
  }
  channel_resume(instance->channel, log_of(instance));
}

static void ignore_unlogged(void *context, const struct piece *piece) { (void)context, (void)piece; }

static void count_tapped(void *context, const struct piece *lines) { (void)context, bytes_tapped += lines->size; }

static void close_ended_channels(void) {
  static struct cut cut;
  for (struct channel *channel; (channel = channel_next_ended());) {
    channel_pause(channel, &cut, ignore_unlogged, NULL);
    channel_close(channel);
  }
}

// False while the run goes on.
static bool end_run(struct instance *instance) {
  static struct cut cut;
  for (enum stream stream = 0; stream < STREAMS; stream++)
    if (!instance->writers[stream].done) return false;
  for (enum stream stream = 0; stream < STREAMS; stream++) pthread_join(instance->writers[stream].thread, NULL);
  channel_pause(instance->channel, &cut, ignore_unlogged, NULL);
  queue_own_line(sink_of(TO_STDERR), "RUN ENDED\n", 10, BATCH_SIZE);
  if (++instance->runs % RUNS_PER_CHANNEL == 0) {
    if (is_pool && rand() % 2 && linger_begin(instance->channel) == 0)
      channel_resume(instance->channel, (struct run_log){.fd = -1});
    else
      channel_close(instance->channel);
    instance->channel = NULL;
  }
  return true;
}

static struct log_answer answer_to(struct log_job job) {
  job.ticket = 1;
  if (log_file_ask(shared_file, job) < 0) abort();
  struct log_job *done;
  while (!(done = log_next_done())) usleep(100);
  struct log_answer answer = done->answer;
  free(done);
  return answer;
}

// As a client's `tail` does, between the appends and rotations.
static void read_end_of_shared_file(void) {
  char end[256] = {0};
  struct log_job job = {.request = LOG_READ, .from = -(int64_t)sizeof end, .into = {end, sizeof end}};
  int64_t got = answer_to(job).got;
  if (got > 0) bytes_tailed += strnlen(end, got);
}

static void ask_everything(struct instance *instance) {
  channel_measure(instance->channel);
  channel_log_error(instance->channel);
  channel_swap_log(instance->channel, log_of(instance));
  instance->channel->report_drained = rand() % 2;
  sink_progress(sink_of(1));
  while (news_next_channel()) continue;
  tap_take_all(count_tapped, NULL);
  close_ended_channels();
  log_next_fault();
  log_file_progress(shared_file);
  if (rand() % 100 == 0) log_file_ask(shared_file, (struct log_job){.request = rand() % 2 ? LOG_REOPEN : LOG_CLOSE});
  if (is_pool) volume_call(STATE_VOLUME, &(struct file_request){.call = FILE_TRUNCATE, .fd = -1}, 1000);
  if (is_pool && rand() % 100 == 0) read_end_of_shared_file();
  struct piece *line = rand() % 100 == 0 ? piece_new(NULL, 1) : NULL;
  if (!line) return;
  line->bytes[0] = '\n';
  log_file_append(full_file, (struct log_text){.block = &line->shared, .bytes = {line->bytes, 1}});
  piece_release(line);
}

static struct log_file *new_file(char *path) {
  struct log_file *file = log_file_with_id(log_file_new((struct bytes){path, strlen(path)}));
  file->max_bytes = FILE_SIZE;
  file->backups = BACKUPS;
  return file;
}

// Each line must be one letter, repeated.
static size_t letters_in_files(void) {
  answer_to((struct log_job){.request = LOG_NOTHING});
  size_t letters = 0, room = 0;
  char name[32], *line = NULL;
  for (int number = 0; number <= BACKUPS; number++) {
    snprintf(name, sizeof name, number ? "shared.log.%d" : "shared.log", number);
    FILE *from = fopen(name, "r");
    for (ssize_t size; from && (size = getline(&line, &room, from)) > 0; letters += size - 1)
      if (strspn(line, (char[]){line[0], 0}) + 1 != (size_t)size) torn_lines++;
    if (from) fclose(from);
  }
  return letters;
}

int main(int count, char **arguments) {
  static struct instance instances[INSTANCES];
  is_pool = count > 1 && strcmp(arguments[1], "lines") == 0;
  int report = dup(STDOUT_FILENO), wanted = is_pool ? INSTANCES : 1;
  pump_open(is_pool);
  linger_start();
  if (log_writers_start() < 0 || (is_pool && volume_start(STATE_VOLUME) < 0)) abort();
  shared_file = new_file("shared.log");
  full_file = new_file("/dev/full");
  open_sink(STDOUT_FILENO);
  open_sink(STDERR_FILENO);
  for (int i = 0; i < wanted; i++) {
    instances[i].log_fd = i == 1 ? open("/dev/full", O_WRONLY) : fileno(tmpfile());
    start_run(&instances[i], i);
  }
  for (int running = wanted; running > 0; usleep(100)) {
    for (int i = 0; i < wanted; i++) {
      if (instances[i].runs == RUNS) continue;
      if (!end_run(&instances[i]))
        ask_everything(&instances[i]);
      else if (instances[i].runs < RUNS)
        start_run(&instances[i], i);
      else
        running--;
    }
  }
  pump.report_idle = true;
  for (int waited = 0; waited < 30000 && !(pump_is_idle() && letters_read >= letters_written); waited++) usleep(1000);
  size_t filed = letters_in_files();
  dprintf(report, "%s: %zu bytes written, %zu read, %zu in files, %zu tapped, %zu tailed, %zu lines torn\n",
          is_pool ? "lines" : "bytes", (size_t)letters_written, (size_t)letters_read, filed, bytes_tapped, bytes_tailed,
          (size_t)torn_lines);
  _exit(letters_read != letters_written || torn_lines > 0 ||
        (is_pool && (filed != letters_written || !bytes_tapped || !bytes_tailed)));
}
