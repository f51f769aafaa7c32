// Lines that wait for the supervisor's thread. Nothing waits for that thread: when it is behind, it misses lines.
#include "output.h"

enum { TAP_SIZE = 1024 * 1024, OVERHEAD = 128 };

struct tapped {
  struct tapped *next;
  struct piece *lines;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct tapped *first, *last;
static size_t waiting;

void tap_add(struct piece *lines) {
  pthread_mutex_lock(&lock);
  struct tapped *tapped = waiting < TAP_SIZE ? malloc(sizeof *tapped) : NULL;
  if (tapped) {
    shared_retain(&lines->shared);
    *tapped = (struct tapped){.lines = lines};
    if (!first) news_raise();
    *(first ? &last->next : &first) = tapped;
    last = tapped;
    waiting += lines->size + OVERHEAD;
  }
  pthread_mutex_unlock(&lock);
}

void tap_take_all(tap_handler *handler, void *context) {
  pthread_mutex_lock(&lock);
  struct tapped *taken = first;
  first = NULL;
  waiting = 0;
  pthread_mutex_unlock(&lock);
  while (taken) {
    struct tapped *next = taken->next;
    handler(context, taken->lines);
    piece_release(taken->lines);
    free(taken);
    taken = next;
  }
}
