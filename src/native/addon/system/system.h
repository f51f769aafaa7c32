// Thin bindings of system calls, and what the whole addon shares. A binding that fails returns a negative errno.
// src/system/bindings/ has their types.
#pragma once
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <node_api.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

struct call {
  napi_env env;
  napi_value arguments[8];
};

struct bytes {
  char *start;
  size_t size;
};

struct binding {
  const char *name;
  napi_value (*function)(struct call *);
};

// Each ends with an empty entry.
extern const struct binding descriptor_bindings[], environment_bindings[], inspect_bindings[], keeper_bindings[],
    lock_bindings[], mapped_file_bindings[], memory_bindings[], process_bindings[], signal_bindings[],
    socket_bindings[], terminal_bindings[], volume_bindings[];

// values.c
double number_argument(struct call *call, int index);
int int_argument(struct call *call, int index);
int64_t long_argument(struct call *call, int index);
struct bytes bytes_argument(struct call *call, int index);
napi_value number(struct call *call, double value);
napi_value numbers(struct call *call, size_t count, const double *values);
napi_value number_or_errno(struct call *call, double value);

// background.c
int news_open(void);
void news_raise(void);
void news_clear(void);
int news_descriptor(void);
int64_t now_ms(void);
int start_thread(void *(*function)(void *), void *argument);

// descriptor_table.c
void use_own_descriptor_table(int kept, int also_kept);

// file_calls.c. src/system/volume.ts has the same list.
enum file_call {
  FILE_OPEN,
  FILE_CLOSE,
  FILE_READ,
  FILE_WRITE,
  FILE_STAT,
  FILE_STATFS,
  FILE_TRUNCATE,
  FILE_SYNC,
  FILE_RENAME,
  FILE_UNLINK,
  FILE_MKDIR,
  FILE_CHMOD,
  FILE_LOCK
};

struct file_request {
  enum file_call call;
  int fd;
  int64_t number;  // flags, an offset or a size
  int mode;
  struct bytes in;  // a path, two paths with a NUL between them, or what is to be written
  struct bytes out;
};

int64_t file_call_make(const struct file_request *request, char *data);
void file_call_undo(const struct file_request *request, const char *data, int64_t result);
int lock_file(int fd, bool only_ask);

// volume.c
enum volume { STATE_VOLUME, LOG_VOLUMES, VOLUMES };
enum { LARGEST_FILE_CALL = 256 * 1024, UNTIL_STOP_SIGNAL = -1 };
int volume_start(enum volume volume);
bool volume_is_started(enum volume volume);
int64_t volume_call(enum volume volume, const struct file_request *request, int patience_ms);

// The start of a block from malloc that several threads hold. The last to release it frees it.
struct shared {
  atomic_int other_holders;
};

static inline void shared_retain(struct shared *block) { block->other_holders++; }

static inline void shared_release(struct shared *block) {
  if (block->other_holders-- == 0) free(block);
}

// Unlike sigfillset, this includes signal 34 under musl.
static inline sigset_t all_signals(void) {
  sigset_t all;
  memset(&all, 0xff, sizeof all);
  return all;
}
