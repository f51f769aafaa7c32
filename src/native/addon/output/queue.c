// What waits in memory for a sink: the ends of runs, hooks' output and our own log lines.
#include "output.h"

#include <sys/eventfd.h>

static enum author author_of(const struct piece *piece) {
  return !piece->source ? BY_SUPERVISOR : piece->source->stream == HOOK_STREAM ? BY_HOOK : BY_RUN;
}

// Also releases it. Its size must have been added to its source's `queued`.
void piece_write(struct sink *sink, struct piece *piece) {
  struct source *source = piece->source;
  if (sink->mid_line && (!source || pump.whole_lines)) sink_write(sink, NULL, "\n", 1);
  if (source && source->channel->prefix_size > 0)
    lines_write_prefixed(sink, piece);
  else
    sink_write(sink, source, piece->bytes, piece->size);
  if (source && (source->queued -= piece->size) == 0 && source->channel->report_drained)
    news_raise_for(source->channel);
  piece_release(piece);
}

// Returns the piece's number, counting from 1.
uint64_t queue_add(struct sink *sink, struct piece *piece) {
  piece->next = NULL;
  if (piece->source) piece->source->queued += piece->size;
  sink->queued[author_of(piece)] += piece->size;
  pthread_mutex_lock(&sink->queue_lock);
  *(sink->first ? &sink->last->next : &sink->first) = piece;
  sink->last = piece;
  uint64_t place = ++sink->pieces_queued;
  pthread_mutex_unlock(&sink->queue_lock);
  eventfd_write(sink->wake, 1);
  return place;
}

// False if that many bytes of our own lines are waiting already.
bool queue_own_line(struct sink *sink, const char *bytes, size_t size, size_t most_waiting) {
  struct piece *piece = sink->queued[BY_SUPERVISOR] < most_waiting ? piece_new(NULL, size) : NULL;
  if (!piece) return false;
  memcpy(piece->bytes, bytes, size);
  queue_add(sink, piece);
  return true;
}

// Writes one batch. Returns whether more may be waiting.
bool queue_write_some(struct sink *sink) {
  for (size_t done = 0; done < BATCH_SIZE;) {
    pthread_mutex_lock(&sink->queue_lock);
    struct piece *piece = sink->first;
    if (piece) sink->first = piece->next;
    pthread_mutex_unlock(&sink->queue_lock);
    if (!piece) return false;
    enum author author = author_of(piece);
    size_t size = piece->size;
    piece_write(sink, piece);
    sink->queued[author] -= size;
    sink->pieces_written++;
    if (author == BY_HOOK && sink->queued[BY_HOOK] <= HOOK_LOW_WATER) eventfd_write(pump.hook_queue_short, 1);
    done += size;
  }
  return true;
}
