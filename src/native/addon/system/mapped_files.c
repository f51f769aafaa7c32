// Lets JavaScript read a file where it lies in the page cache. Node itself can only copy it into fresh memory.
#include "system.h"

#include <dlfcn.h>
#include <sys/mman.h>

typedef napi_status external_string_maker(napi_env, char *, size_t, napi_finalize, void *, napi_value *, bool *);

// The arguments are a descriptor and a size.
static struct bytes map(struct call *call) {
  size_t size = (size_t)long_argument(call, 1);
  return (struct bytes){mmap(NULL, size, PROT_READ, MAP_PRIVATE, int_argument(call, 0), 0), size};
}

static napi_value map_bytes(struct call *call) {
  struct bytes file = map(call);
  if (file.start == MAP_FAILED) return number(call, -errno);
  napi_value buffer = NULL;
  napi_create_external_buffer(call->env, file.size, file.start, NULL, NULL, &buffer);
  return buffer;
}

static napi_value map_text(struct call *call) {
  struct bytes file = map(call);
  if (file.start == MAP_FAILED) return number(call, -errno);
  // Node has had this since 20.4. The addon would not load into an older one if it were linked to it.
  external_string_maker *make_external = dlsym(RTLD_DEFAULT, "node_api_create_external_string_latin1");
  napi_value text = NULL;
  bool copied;
  if (make_external)
    make_external(call->env, file.start, file.size, NULL, NULL, &text, &copied);
  else
    napi_create_string_latin1(call->env, file.start, file.size, &text);
  return text;
}

static napi_value release_bytes(struct call *call) {
  struct bytes file = bytes_argument(call, 0);
  return number_or_errno(call, madvise(file.start, file.size, MADV_DONTNEED));
}

const struct binding mapped_file_bindings[] = {
    {"mapBytes", map_bytes}, {"mapText", map_text}, {"releaseBytes", release_bytes}, {0}};
