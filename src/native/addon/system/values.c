// Converts values between JavaScript and C.
#include "system.h"

#include <limits.h>

double number_argument(struct call *call, int index) {
  double value = -1;
  napi_get_value_double(call->env, call->arguments[index], &value);
  return value;
}

// -1 for whatever is no int, since converting that is undefined.
int int_argument(struct call *call, int index) {
  double value = number_argument(call, index);
  return value >= INT_MIN && value <= INT_MAX ? (int)value : -1;
}

// A size or an offset. -1 for what JavaScript cannot hold exactly.
int64_t long_argument(struct call *call, int index) {
  double value = number_argument(call, index);
  return value >= -0x1p53 && value <= 0x1p53 ? (int64_t)value : -1;
}

// Empty for whatever is no buffer. Before 20.12, Node aborts if it is asked for the bytes of such a value.
struct bytes bytes_argument(struct call *call, int index) {
  void *start = NULL;
  size_t size = 0;
  bool is_buffer = false;
  napi_is_buffer(call->env, call->arguments[index], &is_buffer);
  if (is_buffer) napi_get_buffer_info(call->env, call->arguments[index], &start, &size);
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
