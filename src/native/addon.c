// Converts values between JavaScript and C, and registers the bindings.
#include "addon.h"

// libuv's stable ABI, which Node exports. Its headers are not among Node-API's.
enum { UV_POLL = 8, UV_READABLE = 1 };
size_t uv_handle_size(int type);
int uv_poll_init(struct uv_loop_s *loop, void *handle, int fd);
int uv_poll_start(void *handle, int events, void (*callback)(void *handle, int status, int events));

double number_argument(struct call *call, int index) {
  double value = -1;
  napi_get_value_double(call->env, call->arguments[index], &value);
  return value;
}

int int_argument(struct call *call, int index) { return (int)number_argument(call, index); }

struct bytes bytes_argument(struct call *call, int index) {
  void *start = NULL;
  size_t size = 0;
  napi_get_buffer_info(call->env, call->arguments[index], &start, &size);
  return (struct bytes){start, size};
}

napi_value number(struct call *call, double value) {
  napi_value result = NULL;
  napi_create_double(call->env, value, &result);
  return result;
}

napi_value numbers(struct call *call, size_t count, const double *values) {
  napi_value array = NULL;
  napi_create_array_with_length(call->env, count, &array);
  for (size_t i = 0; i < count; i++) napi_set_element(call->env, array, i, number(call, values[i]));
  return array;
}

napi_value number_or_errno(struct call *call, double value) { return number(call, value < 0 ? -errno : value); }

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

static const struct binding descriptor_bindings[] = {
    {"whenReadable", when_readable}, {"lock", lock}, {"isLocked", is_locked}, {0}};

static napi_value dispatch(napi_env env, napi_callback_info info) {
  struct call call = {.env = env};
  size_t count = COUNT(call.arguments);
  void *binding;
  napi_get_cb_info(env, info, &count, call.arguments, NULL, &binding);
  return ((struct binding *)binding)->function(&call);
}

__attribute__((visibility("default"))) napi_value napi_register_module_v1(napi_env env, napi_value exports) {
  const struct binding *tables[] = {descriptor_bindings, signal_bindings, process_bindings, terminal_bindings,
                                    output_bindings};
  for (size_t i = 0; i < COUNT(tables); i++) {
    for (const struct binding *binding = tables[i]; binding->name; binding++) {
      napi_value function;
      napi_create_function(env, binding->name, NAPI_AUTO_LENGTH, dispatch, (void *)binding, &function);
      napi_set_named_property(env, exports, binding->name, function);
    }
  }
  return exports;
}
