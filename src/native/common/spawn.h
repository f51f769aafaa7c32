// Starts a process. The addon and the keeper share this, so a run gets the same start from either.
#include <stddef.h>
#include <stdint.h>

enum { NEW_SESSION = 1, NULL_STDIN = 2, CHANGE_USER = 4 };

// src/process/spawn-request.ts writes these. A descriptor or a mask of -1 is none.
struct spawn_request {
  int32_t size;  // of the whole request
  int32_t flags;
  int32_t outputs[2];
  int32_t terminal;
  char oom_score[8];  // for oom_score_adj, as text; empty keeps ours
  int32_t passed[4];  // descriptors that stay open under their own numbers
  int32_t umask;
  uint32_t uid, gid;
  int32_t group_count, path_count, argument_count;
  uint32_t groups[];  // and then NUL-terminated strings: the directory, the paths, the arguments, the environment
};

// Added to an errno, to say which step failed.
enum { DIRECTORY_FAILED = 1 << 12, USER_FAILED = 2 << 12 };

// Notes the limit, ignored signals and descriptors that every child is to get. `own_fd` is not passed on.
void remember_inheritance(int own_fd);

// Returns a pid, or a negative errno.
int spawn_process(struct spawn_request *request);

// For descriptors that are handed over as text. The libc's functions for this differ between its versions.
int parse_descriptor(const char *digits);
