// Waits on descriptors and locks them.
#include "addon.h"

// libuv's stable ABI, which Node exports. Its headers are not among Node-API's.
enum { UV_POLL = 8, UV_READABLE = 1 };
size_t uv_handle_size(int type);
int uv_poll_init(struct uv_loop_s *loop, void *handle, int fd);
int uv_poll_start(void *handle, int events, void (*callback)(void *handle, int status, int events));

struct watcher {
  napi_env env;
  napi_ref callback;
};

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
  watcher->env = call->env;
  napi_create_reference(call->env, call->arguments[1], 1, &watcher->callback);
  napi_get_uv_event_loop(call->env, &loop);
  int error = uv_poll_init(loop, watcher + 1, int_argument(call, 0));
  return number(call, error ? error : uv_poll_start(watcher + 1, UV_READABLE, call_watcher));
}

// The kernel releases these locks when their holder dies, and they can be tested without being taken.
static napi_value lock(struct call *call) {
  struct flock whole = {.l_type = F_WRLCK};
  return number_or_errno(call, fcntl(int_argument(call, 0), F_OFD_SETLK, &whole));
}

static napi_value is_locked(struct call *call) {
  struct flock whole = {.l_type = F_RDLCK};
  return number(call, fcntl(int_argument(call, 0), F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK);
}

const struct binding descriptor_bindings[] = {
    {"whenReadable", when_readable}, {"lock", lock}, {"isLocked", is_locked}, {0}};
