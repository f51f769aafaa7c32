// In a pool, a sink is given only whole lines, so that those of different runs never mix.
#include "output.h"

enum { LONGEST_CHARACTER = 4 };

static void append(struct piece *piece, const char *bytes, size_t size) {
  memcpy(piece->bytes + piece->size, bytes, size);
  piece->size += size;
}

// Puts a newline before the last UTF-8 character, and returns where the new line starts.
static size_t break_line(struct piece *piece) {
  size_t at = piece->size - 1;
  while (piece->size - at < LONGEST_CHARACTER && (piece->bytes[at] & 0xc0) == 0x80) at--;
  memmove(piece->bytes + at + 1, piece->bytes + at, piece->size++ - at);
  piece->bytes[at] = '\n';
  return at + 1;
}

// `lines` holds an unfinished line, and has room. Returns where its unfinished line starts afterwards.
static size_t append_lines(struct piece *lines, const char *bytes, size_t size) {
  size_t line_start = 0;
  while (size > 0) {
    size_t step = LONGEST_LINE + 1 - (lines->size - line_start);
    if (step > size) step = size;
    const char *newline = memrchr(bytes, '\n', step);
    if (newline) step = newline + 1 - bytes;
    append(lines, bytes, step);
    if (newline)
      line_start = lines->size;
    else if (lines->size - line_start > LONGEST_LINE)
      line_start = break_line(lines);
    bytes += step;
    size -= step;
  }
  return line_start;
}

static struct piece *complete_lines(struct source *source, struct piece *piece, bool ends_run) {
  if (!piece && !(ends_run && source->unfinished)) return NULL;
  bool is_whole = piece && piece->size > 0 && piece->size <= LONGEST_LINE && piece->bytes[piece->size - 1] == '\n';
  if (is_whole && !source->unfinished) return piece;
  size_t held = source->unfinished ? source->unfinished->size : 0, fresh = piece ? piece->size : 0;
  size_t most_newlines_added = (held + fresh) / (LONGEST_LINE - LONGEST_CHARACTER) + 1;
  struct piece *lines = realloc(source->unfinished, sizeof *lines + held + fresh + most_newlines_added);
  if (!lines) return free(piece), NULL;
  *lines = (struct piece){.source = source, .size = held};
  size_t complete = piece ? append_lines(lines, piece->bytes, fresh) : 0;
  free(piece);
  if (ends_run && complete < lines->size) {
    append(lines, "\n", 1);
    complete = lines->size;
  }
  if (complete == 0) {
    source->unfinished = lines;
    return NULL;
  }
  size_t rest = lines->size - complete;
  source->unfinished = rest > 0 ? piece_new(source, rest) : NULL;
  if (source->unfinished) memcpy(source->unfinished->bytes, lines->bytes + complete, rest);
  lines->size = complete;
  return lines;
}

// Gives the log file what it lacks of a piece that starts with the source's oldest unfinished line.
static void file_rest(struct source *source, struct piece *piece) {
  struct bytes rest = {piece->bytes + source->filed, piece->size - source->filed};
  log_file_append(source->file, (struct log_text){&piece->shared, rest, source, source->filed > 0});
}

// For a prompt or a progress bar, whose newline may be long in coming. A line that is about to be cut waits for that.
void lines_file_unfinished(struct source *source) {
  size_t size = source->unfinished->size;
  struct piece *copy = size < LONGEST_LINE - LONGEST_CHARACTER ? piece_new(source, size - source->filed) : NULL;
  if (!copy) return;
  struct bytes rest = {memcpy(copy->bytes, source->unfinished->bytes + source->filed, copy->size), copy->size};
  log_file_append(source->file, (struct log_text){&copy->shared, rest, source, source->filed > 0});
  piece_release(copy);
  source->filed = size;
}

// Takes over `piece`, which may be NULL. Returns the lines that it completes, or NULL, and keeps the rest for later.
// The log file and the tap get them here, so that neither waits for a sink's reader.
struct piece *lines_complete(struct source *source, struct piece *piece, bool ends_run) {
  bool was_unfinished = source->unfinished;
  struct piece *lines = complete_lines(source, piece, ends_run);
  if (lines && source->file) file_rest(source, lines);
  if (lines) source->filed = 0;
  if (source->file && source->unfinished) {
    if (lines || !was_unfinished) source->unfinished_at = now_ms();
    sink_review_later(source);
  }
  if (lines && source->channel->tapped && source->stream != HOOK_STREAM) tap_add(lines);
  return lines;
}

_Static_assert(BATCH_SIZE + LONGEST_PREFIX + LONGEST_LINE < BUFFER_SIZE, "one more line always fits in the buffer");

// Prefixes are added this late so that a queue of empty lines takes no more memory than any other.
void lines_write_prefixed(struct sink *sink, struct piece *piece) {
  const struct channel *channel = piece->source->channel;
  size_t filled = 0;
  for (const char *line = piece->bytes, *end = line + piece->size; line < end;) {
    size_t size = (const char *)memchr(line, '\n', end - line) + 1 - line;
    memcpy(sink->buffer + filled, channel->prefix, channel->prefix_size);
    memcpy(sink->buffer + filled + channel->prefix_size, line, size);
    filled += channel->prefix_size + size;
    line += size;
    if (filled < BATCH_SIZE && line < end) continue;
    sink_write(sink, piece->source, sink->buffer, filled);
    filled = 0;
  }
}
