// Makes pipes, and waits on descriptors.
#include "system.h"

// libuv's stable ABI, which Node exports. Its headers are not among Node-API's.
enum { UV_POLL = 8, UV_READABLE = 1 };
size_t uv_handle_size(int type);
int uv_poll_init(struct uv_loop_s *loop, void *handle, int fd);
int uv_poll_start(void *handle, int events, void (*callback)(void *handle, int status, int events));
void uv_close(void *handle, void (*callback)(void *handle));

struct watcher {
  struct watcher *next;
  int fd;
  napi_env env;
  napi_ref callback;
};

static struct watcher *watchers;

static void call_watcher(void *handle, int status, int events) {
  (void)status, (void)events;
  struct watcher *watcher = (struct watcher *)handle - 1;
  napi_handle_scope scope;
  napi_value receiver, callback, error;
  napi_open_handle_scope(watcher->env, &scope);
  napi_get_global(watcher->env, &receiver);
  napi_get_reference_value(watcher->env, watcher->callback, &callback);
  if (napi_make_callback(watcher->env, NULL, receiver, callback, 0, NULL, NULL) == napi_pending_exception) {
    napi_get_and_clear_last_exception(watcher->env, &error);
    napi_fatal_exception(watcher->env, error);
  }
  napi_close_handle_scope(watcher->env, scope);
}

static napi_value when_readable(struct call *call) {
  struct watcher *watcher = calloc(1, sizeof *watcher + uv_handle_size(UV_POLL));  // the handle follows the watcher
  if (!watcher) return number(call, -ENOMEM);
  struct uv_loop_s *loop;
  napi_get_uv_event_loop(call->env, &loop);
  int error = uv_poll_init(loop, watcher + 1, int_argument(call, 0));
  if (error) {
    free(watcher);
    return number(call, error);
  }
  *watcher = (struct watcher){.next = watchers, .fd = int_argument(call, 0), .env = call->env};
  watchers = watcher;
  napi_create_reference(call->env, call->arguments[1], 1, &watcher->callback);
  return number(call, uv_poll_start(watcher + 1, UV_READABLE, call_watcher));
}

static void free_watcher(void *handle) { free((struct watcher *)handle - 1); }

static napi_value stop_watching(struct call *call) {
  int fd = int_argument(call, 0);
  struct watcher **link = &watchers;
  while (*link && (*link)->fd != fd) link = &(*link)->next;
  struct watcher *watcher = *link;
  if (!watcher) return NULL;
  *link = watcher->next;
  napi_delete_reference(call->env, watcher->callback);
  uv_close(watcher + 1, free_watcher);
  return NULL;
}

static napi_value open_pipe(struct call *call) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) < 0) return numbers(call, 2, (double[]){-errno, -1});
  return numbers(call, 2, (double[]){ends[0], ends[1]});
}

static napi_value make_non_blocking(struct call *call) {
  return number_or_errno(call, fcntl(int_argument(call, 0), F_SETFL, O_NONBLOCK));
}

const struct binding descriptor_bindings[] = {{"openPipe", open_pipe},
                                              {"makeNonBlocking", make_non_blocking},
                                              {"whenReadable", when_readable},
                                              {"stopWatching", stop_watching},
                                              {0}};
