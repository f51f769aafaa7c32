// The system calls on files that volume.c makes for other threads.
#include "system.h"

#include <stdio.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

// Where there are no open-file-description locks, as under gVisor, a process lock does the job, and each kind excludes
// the other. It is lost if its holder closes any descriptor of the file, so a supervisor opens its lock file only once.
static int control_lock(int fd, int preferred, int otherwise, struct flock *whole) {
  int result = fcntl(fd, preferred, whole);
  bool unsupported = result < 0 && (errno == EINVAL || errno == ENOSYS || errno == EOPNOTSUPP);
  return unsupported ? fcntl(fd, otherwise, whole) : result;
}

// Takes the lock on a whole file and returns 0, or only asks, and returns 1 if another holds it. -1 sets errno.
int lock_file(int fd, bool only_ask) {
  struct flock whole = {.l_type = only_ask ? F_RDLCK : F_WRLCK};
  if (!only_ask) return control_lock(fd, F_OFD_SETLK, F_SETLK, &whole);
  return control_lock(fd, F_OFD_GETLK, F_GETLK, &whole) < 0 ? -1 : whole.l_type != F_UNLCK;
}

// The answers of these two are lists of numbers, which src/system/volume.ts reads.
static int64_t stat_file(const struct file_request *request, char *data) {
  struct stat about;
  if (syscall(SYS_newfstatat, request->fd, data, &about, request->number) < 0) return -1;
  double answer[] = {about.st_mode,
                     about.st_size,
                     about.st_nlink,
                     about.st_uid,
                     about.st_dev,
                     about.st_ino,
                     about.st_mtim.tv_sec * 1e3 + about.st_mtim.tv_nsec / 1e6};
  memcpy(data, answer, sizeof answer);
  return sizeof answer;
}

static int64_t stat_volume(char *data) {
  struct statfs about;
  if (syscall(SYS_statfs, data, &about) < 0) return -1;
  double answer[] = {about.f_type, about.f_bsize, about.f_blocks, about.f_bavail};
  memcpy(data, answer, sizeof answer);
  return sizeof answer;
}

static int64_t make(const struct file_request *request, char *data) {
  switch (request->call) {
    case FILE_OPEN:
      return open(data, (int)request->number | O_CLOEXEC, request->mode);
    case FILE_CLOSE:
      return close(request->fd);
    case FILE_READ:
      return pread(request->fd, data, request->out.size, request->number);
    case FILE_WRITE:
      return pwrite(request->fd, data, request->in.size, request->number);
    case FILE_STAT:
      return stat_file(request, data);
    case FILE_STATFS:
      return stat_volume(data);
    case FILE_TRUNCATE:
      return ftruncate(request->fd, request->number);
    case FILE_SYNC:
      return fsync(request->fd);
    case FILE_RENAME:
      return rename(data, data + strlen(data) + 1);
    case FILE_UNLINK:
      return unlink(data);
    case FILE_MKDIR:
      return mkdir(data, request->mode);
    case FILE_CHMOD:
      return chmod(data, request->mode);
    case FILE_LOCK:
      return lock_file(request->fd, false);
  }
  errno = EINVAL;
  return -1;
}

// `data` holds a copy of the request's `in` and two NULs, and gets its `out`. A failure is a negative errno.
int64_t file_call_make(const struct file_request *request, char *data) {
  int64_t result = make(request, data);
  return result < 0 ? -errno : result;
}

// For a call that succeeded after its caller had given up: nobody knows of the descriptor, or of the new file.
void file_call_undo(const struct file_request *request, const char *data, int64_t result) {
  if (request->call != FILE_OPEN || result < 0) return;
  close(result);
  if (request->number & O_EXCL) unlink(data);
}
