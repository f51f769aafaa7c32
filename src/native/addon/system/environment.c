// Rewrites the memory that /proc/PID/environ shows, which the launcher has made the right size. Looks locales up.
#include "system.h"

#include <locale.h>

static struct bytes shown;

// The kernel laid the variables end to end. Moving them out before Node starts leaves nothing that points there.
__attribute__((constructor)) static void move_variables(void) {
  if (!getenv("RUNAGAIN_LAUNCH_FD")) return;
  char *start = environ[0], *end = start;
  for (char **variable = environ; *variable == end; variable++) {
    size_t size = strlen(*variable) + 1;
    char *copy = strncmp(*variable, "_=", 2) == 0 ? "_=" : strdup(*variable);  // "_" is only padding
    if (!copy) return;
    *variable = copy;
    end += size;
  }
  shown = (struct bytes){start, end - start};
}

static napi_value environment_room(struct call *call) { return number(call, shown.size); }

static napi_value show_environment(struct call *call) {
  struct bytes variables = bytes_argument(call, 0);
  if (!shown.start || variables.size != shown.size) return number(call, -EINVAL);
  memcpy(shown.start, variables.start, shown.size);
  return number(call, 0);
}

static napi_value has_locale(struct call *call) {
  struct bytes given = bytes_argument(call, 0);
  char *name = given.size > 0 ? strndup(given.start, given.size) : NULL;
  locale_t locale = name ? newlocale(LC_CTYPE_MASK, name, NULL) : NULL;
  free(name);
  if (locale) freelocale(locale);
  return number(call, locale != NULL);
}

const struct binding environment_bindings[] = {
    {"environmentRoom", environment_room}, {"showEnvironment", show_environment}, {"hasLocale", has_locale}, {0}};
