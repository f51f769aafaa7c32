// The log files that there are, and their faults.
#include "logfile.h"

static struct log_file **files;
static int file_count;
static atomic_bool has_faults;
static atomic_uint_fast64_t steps_taken;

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

void log_file_note_progress(struct log_file *file) { file->directory->progress = file->progress = ++steps_taken; }

static struct log_directory *directory_of(const char *path) {
  const char *slash = strrchr(path, '/');
  size_t size = slash ? slash + 1 - path : 0;
  for (int id = 0; id < file_count; id++)
    if (!strncmp(files[id]->path, path, size) && !strchr(files[id]->path + size, '/')) return files[id]->directory;
  return calloc(1, sizeof(struct log_directory));
}

// Returns the file's id, or a negative errno. Nothing is opened until a job asks for that.
int log_file_new(struct bytes path) {
  if (path.size == 0) return -EINVAL;
  struct log_file **grown = realloc(files, (file_count + 1) * sizeof *files);
  if (grown) files = grown;
  struct log_file *file = grown ? calloc(1, sizeof *file + path.size + 1) : NULL;
  if (!file) return -ENOMEM;
  char *copy = memcpy(file + 1, path.start, path.size);
  *file = (struct log_file){.id = file_count, .path = copy, .directory = directory_of(copy), .fd = -EBADF};
  if (!file->directory) return free(file), -ENOMEM;
  files[file_count] = file;
  return file_count++;
}

struct log_file *log_file_with_id(int id) {
  return id >= 0 && id < file_count ? files[id] : NULL;
}
