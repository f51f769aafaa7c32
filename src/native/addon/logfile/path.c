// Opens log files. A program's user may own their directory, so root walks each path itself, name by name, and
// follows only its own links.
#include "logfile.h"

#include <limits.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

enum { MOST_LINKS = 16, PROC_FILE_SYSTEM = 0x9fa0 };

// What a path leads to: an entry of a directory, which need not exist.
struct place {
  int directory;
  char name[NAME_MAX + 1];
  int follow;  // O_NOFOLLOW, unless the kernel is to follow a link there
  bool exists;
  struct stat about;
};

static int or_errno(int result) { return result < 0 ? -errno : result; }

// glibc exports its stat functions only from 2.33.
static int stat_at(int directory, const char *name, struct stat *about, int flags) {
  return or_errno(syscall(SYS_newfstatat, directory, name, about, flags | AT_EMPTY_PATH));
}

static int find(int from, const char *path, struct place *place, int *links);

static int open_place(struct place *place, int flags, int mode) {
  return or_errno(openat(place->directory, place->name, flags | place->follow | O_CLOEXEC | O_NOCTTY, mode));
}

// `link` is the link itself, so that its owner and its text cannot be those of two different ones.
static int follow_link(int link, struct place *place, int *links) {
  bool is_root = geteuid() == 0;
  if (is_root && place->about.st_uid != 0) return -EMLINK;
  struct statfs volume;
  // The text of a link such as /proc/self/fd/1 is no path.
  if (!is_root || (fstatfs(place->directory, &volume) == 0 && volume.f_type == PROC_FILE_SYSTEM)) {
    place->follow = 0;
    place->exists = stat_at(place->directory, place->name, &place->about, 0) == 0;
    return 0;
  }
  char target[PATH_MAX];
  ssize_t size = ++*links > MOST_LINKS ? -ELOOP : or_errno(readlinkat(link, "", target, sizeof target - 1));
  if (size < 0) return size;
  target[size] = '\0';
  int from = place->directory, error = find(from, target, place, links);
  close(from);
  return error;
}

static int look_up(struct place *place, const char *name, size_t size, int *links) {
  if (size > NAME_MAX) return -ENAMETOOLONG;
  *(char *)mempcpy(place->name, size ? name : ".", size ? size : 1) = '\0';
  place->follow = O_NOFOLLOW;
  int entry = open_place(place, O_PATH, 0);
  place->exists = entry >= 0;
  if (entry < 0) return entry == -ENOENT ? 0 : entry;
  int error = stat_at(entry, "", &place->about, 0);
  if (!error && S_ISLNK(place->about.st_mode)) error = follow_link(entry, place, links);
  close(entry);
  return error;
}

// Close the place's directory afterwards, also after an error.
static int find(int from, const char *path, struct place *place, int *links) {
  place->directory = or_errno(openat(from, *path == '/' ? "/" : ".", O_PATH | O_CLOEXEC));
  while (place->directory >= 0) {
    path += strspn(path, "/");
    size_t size = strcspn(path, "/");
    int error = look_up(place, path, size, links);
    if (error || !*(path += size)) return error;
    int next = open_place(place, O_PATH | O_DIRECTORY, 0);
    close(place->directory);
    place->directory = next;
  }
  return place->directory;
}

// Where others can write, a second name of a file may be a hard link that one of them has made.
static int vet(int fd, struct place *place, bool is_private) {
  struct stat directory;
  int error = stat_at(fd, "", &place->about, 0);
  if (error || (error = stat_at(place->directory, "", &directory, 0))) return error;
  bool is_shared = directory.st_uid != 0 || directory.st_mode & (S_IWGRP | S_IWOTH);
  if (geteuid() == 0 && is_shared && place->about.st_nlink > 1 && !S_ISDIR(place->about.st_mode)) return -EMLINK;
  return is_private && place->about.st_uid != geteuid() ? -EEXIST : 0;
}

// Our stdout or stderr, if that is where the path leads; otherwise -1.
static int our_stream_at(const struct place *place) {
  struct stat ours;
  for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO && place->exists; fd++)
    if (!stat_at(fd, "", &ours, 0) && ours.st_dev == place->about.st_dev && ours.st_ino == place->about.st_ino)
      return fd;
  return -1;
}

// It does not block on a FIFO that has no reader.
static int open_vetted(const char *path, int flags, bool is_private, bool *is_regular) {
  struct place place;
  int error = find(AT_FDCWD, path, &place, &(int){0});
  int stream = error || flags == O_RDONLY ? -1 : our_stream_at(&place);
  if (stream >= 0) {
    close(place.directory);
    *is_regular = false;
    return or_errno(fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  }
  int fd = error ? error : open_place(&place, flags | O_NONBLOCK, is_private ? 0600 : 0666);
  error = fd < 0 ? fd : vet(fd, &place, is_private);
  if (place.directory >= 0) close(place.directory);
  if (error && fd >= 0) close(fd);
  if (error) return error;
  fcntl(fd, F_SETFL, flags);
  *is_regular = S_ISREG(place.about.st_mode);
  return fd;
}

// A path that leads to our own stdout or stderr gives that very stream, which is never rotated or emptied.
int log_path_open_to_append(const char *path, bool is_private, bool *is_regular) {
  return open_vetted(path, O_WRONLY | O_APPEND | O_CREAT, is_private, is_regular);
}

int log_path_open_to_read(const char *path) {
  bool is_regular;
  int fd = open_vetted(path, O_RDONLY, false, &is_regular);
  if (fd < 0 || is_regular) return fd;
  close(fd);
  return -ESPIPE;
}

// The directory that holds the path's last name, which is not looked at.
int log_path_directory(const char *path, const char **name) {
  const char *slash = strrchr(path, '/');
  *name = slash ? slash + 1 : path;
  char *start = strndup(path, *name - path);
  struct place place = {.directory = -1};
  int error = start ? find(AT_FDCWD, start, &place, &(int){0}) : -ENOMEM;
  free(start);
  if (error && place.directory >= 0) close(place.directory);
  return error ? error : place.directory;
}
