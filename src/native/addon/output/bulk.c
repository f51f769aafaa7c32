// The fast path for a single command that writes a lot: pages go from pipe to pipe, and to the log, without a copy.
#include "output.h"

enum { HEAVY_USE = 16 * 1024 * 1024, READ_SIZE = 256 * 1024 };

// Large pipes mean fewer wake-ups. Only those in heavy use grow, since pipe memory is rationed per user.
void bulk_enlarge_pipes(struct source *source) {
  if (source->enlarged || source->bytes_read <= HEAVY_USE) return;
  int pipes[] = {source->read_end, source->sink->fd};
  for (size_t i = 0; i < COUNT(pipes); i++)
    if (fcntl(pipes[i], F_GETPIPE_SZ) < BUFFER_SIZE) fcntl(pipes[i], F_SETPIPE_SZ, BUFFER_SIZE);
  source->enlarged = true;
  source->has_stage = pipe2(source->stage, O_NONBLOCK | O_CLOEXEC) == 0;
  if (source->has_stage) fcntl(source->stage[0], F_SETPIPE_SZ, BUFFER_SIZE);
}

// A log file takes large writes at half the cost of small ones. Any pool may have many such pipes, so they grow less.
void bulk_enlarge_pipe_for_file(struct source *source) {
  if (!source->file || source->enlarged || source->bytes_read <= HEAVY_USE) return;
  if (fcntl(source->read_end, F_GETPIPE_SZ) < LONGEST_LINE) fcntl(source->read_end, F_SETPIPE_SZ, LONGEST_LINE);
  source->enlarged = true;
}

// Removes bytes that the sink already has from the pipe, into the log. Only their tail must come through our memory.
static void move_to_log(struct source *source, int pipe, size_t size) {
  struct sink *sink = source->sink;
  size_t spliced = size > TAIL_SIZE ? run_log_splice(&source->channel->log, pipe, size - TAIL_SIZE) : 0;
  source->bytes_read += spliced;
  for (size -= spliced; size > 0;) {
    size_t done = source_read(source, pipe, sink->buffer, size < READ_SIZE ? size : READ_SIZE);
    if (done == 0) return;
    source_log(source, sink->buffer, done);
    sink->mid_line = sink->buffer[done - 1] != '\n';
    size -= done;
  }
}

// False if nothing was passed on. Not for short lines, each of which would take a whole slot of the reader's pipe.
bool bulk_pass_on(struct source *source) {
  // A write of up to a page lies within one page, and a limit that is never reached leaves every page whole.
  ssize_t passed = tee(source->read_end, source->sink->fd, BUFFER_SIZE, SPLICE_F_NONBLOCK);
  if (passed <= 0) return false;
  // A pipe is locked while it is copied from, so move the pages to one that the command does not wait for.
  ssize_t staged = source->has_stage ? splice(source->read_end, NULL, source->stage[1], NULL, passed, 0) : 0;
  if (staged < 0) staged = 0;
  move_to_log(source, source->stage[0], staged);
  move_to_log(source, source->read_end, passed - staged);
  source->sink->written += passed;
  source->written += passed;
  source->bulk = passed >= BULK_SIZE;
  return true;
}
