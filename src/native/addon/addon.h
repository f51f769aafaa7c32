// What the addon's files share. A binding that fails returns a negative errno; src/system/addon.ts has their types.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <node_api.h>
#include <signal.h>
#include <stdbool.h>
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
extern const struct binding keeper_bindings[], inspect_bindings[];
extern const struct binding environment_bindings[];
extern const struct binding descriptor_bindings[], lock_bindings[], socket_bindings[], signal_bindings[],
    process_bindings[], terminal_bindings[], output_bindings[], memory_bindings[];

double number_argument(struct call *call, int index);
int int_argument(struct call *call, int index);
struct bytes bytes_argument(struct call *call, int index);
napi_value number(struct call *call, double value);
napi_value numbers(struct call *call, size_t count, const double *values);
napi_value number_or_errno(struct call *call, double value);

// Unlike sigfillset, this includes signal 34 under musl.
static inline sigset_t all_signals(void) {
  sigset_t all;
  memset(&all, 0xff, sizeof all);
  return all;
}
