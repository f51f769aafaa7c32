// The bindings of volume.c. src/system/bindings/volume.ts describes them.
#include "system.h"

static bool is_volume(int volume) { return volume >= 0 && volume < VOLUMES; }

static napi_value start_volume(struct call *call) {
  int volume = int_argument(call, 0);
  return number(call, is_volume(volume) ? volume_start(volume) : -EINVAL);
}

static napi_value call_volume(struct call *call) {
  int volume = int_argument(call, 0);
  struct file_request request = {.call = int_argument(call, 2),
                                 .fd = int_argument(call, 3),
                                 .number = long_argument(call, 4),
                                 .mode = int_argument(call, 5),
                                 .in = bytes_argument(call, 6),
                                 .out = bytes_argument(call, 7)};
  return number(call, is_volume(volume) ? volume_call(volume, &request, int_argument(call, 1)) : -EINVAL);
}

const struct binding volume_bindings[] = {{"startVolume", start_volume}, {"callVolume", call_volume}, {0}};
