// Converts values between JavaScript and C, and registers the bindings.
#include "addon.h"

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

static napi_value dispatch(napi_env env, napi_callback_info info) {
  struct call call = {.env = env};
  size_t count = COUNT(call.arguments);
  void *binding;
  napi_get_cb_info(env, info, &count, call.arguments, NULL, &binding);
  return ((struct binding *)binding)->function(&call);
}

__attribute__((visibility("default"))) napi_value napi_register_module_v1(napi_env env, napi_value exports) {
  const struct binding *tables[] = {environment_bindings, descriptor_bindings, lock_bindings,   socket_bindings,
                                    signal_bindings,      process_bindings,    keeper_bindings, inspect_bindings,
                                    terminal_bindings,    output_bindings,     memory_bindings};
  for (size_t i = 0; i < COUNT(tables); i++) {
    for (const struct binding *binding = tables[i]; binding->name; binding++) {
      napi_value function;
      napi_create_function(env, binding->name, NAPI_AUTO_LENGTH, dispatch, (void *)binding, &function);
      napi_set_named_property(env, exports, binding->name, function);
    }
  }
  return exports;
}
