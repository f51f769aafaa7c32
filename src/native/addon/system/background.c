// What the addon's own threads need: a start, a way to get the supervisor's attention, and a clock.
#include "system.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <time.h>

static int news = -1;

// Returns a descriptor that is readable from news_raise until news_clear.
int news_open(void) {
  news = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
  return news < 0 ? -errno : news;
}

int news_descriptor(void) { return news; }

void news_raise(void) { eventfd_write(news, 1); }

void news_clear(void) { eventfd_read(news, &(eventfd_t){0}); }

int64_t now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

// Returns 0 or a negative errno. Nobody waits for the thread's end.
int start_thread(void *(*function)(void *), void *argument) {
  pthread_t thread;
  int error = pthread_create(&thread, NULL, function, argument);
  if (!error) pthread_detach(thread);
  return -error;
}
