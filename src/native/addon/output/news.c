// The channels that the supervisor has to look at.
#include "output.h"

static pthread_mutex_t news_lock = PTHREAD_MUTEX_INITIALIZER;
static struct channel *with_news;

void news_raise_for(struct channel *channel) {
  pthread_mutex_lock(&news_lock);
  if (!channel->has_news) {
    channel->has_news = true;
    channel->next_with_news = with_news;
    with_news = channel;
  }
  pthread_mutex_unlock(&news_lock);
  news_raise();
}

// NULL once all have been heard.
struct channel *news_next_channel(void) {
  pthread_mutex_lock(&news_lock);
  struct channel *channel = with_news;
  if (channel) {
    with_news = channel->next_with_news;
    channel->has_news = false;
  }
  pthread_mutex_unlock(&news_lock);
  return channel;
}
