// Registers the bindings. output/ uses logfile/, both use system/, and nothing points the other way.
#include "output/output.h"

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
                                    terminal_bindings,    memory_bindings,     volume_bindings, logfile_bindings,
                                    output_bindings,      mapped_file_bindings};
  for (size_t i = 0; i < COUNT(tables); i++) {
    for (const struct binding *binding = tables[i]; binding->name; binding++) {
      napi_value function;
      napi_create_function(env, binding->name, NAPI_AUTO_LENGTH, dispatch, (void *)binding, &function);
      napi_set_named_property(env, exports, binding->name, function);
    }
  }
  return exports;
}
