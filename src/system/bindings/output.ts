type Flag = 0 | 1;

/** Our stdout, our stderr, 3 for a sink that discards, or 0 for no pipe. */
export type Destination = 0 | 1 | 2 | 3;
/** The pipe is 0 for stdout's and 1 for stderr's. */
export type Tapped = [channel: number, pipe: 0 | 1, lines: Buffer];

export interface OutputBindings {
  /** Returns a descriptor that is readable when there is news. */
  openPump(wholeLines: number): number;
  openSink(destination: Destination, isPipe: number, isFile: number): number;
  /** Returns the channel's id and the write end of each pipe, or -1 where there is none. */
  openChannel(
    stdout: Destination,
    stderr: Destination,
    hooks: Destination,
    prefix: Buffer,
  ): [id: number, stdout: number, stderr: number, hooks: number];
  closeChannel(id: number): void;
  /** Has each pipe's lines copied to the log file with that id, or to none for -1, and to the tap. */
  copyLines(id: number, stdoutFile: number, stderrFile: number, isTapped: number): void;
  takeTapped(into: Tapped[]): void;
  /** Returns a descriptor that is readable when `nextEndedChannel` may have one. */
  startLingering(): number;
  /** Closes our own write ends of a channel. */
  linger(id: number): number;
  /** A lingering channel that nothing can write to any more, or -1. */
  nextEndedChannel(): number;
  /** Copies the tail of the run's stdout, and returns its size. It is -1 if the run may have printed more. */
  peekChannel(id: number, into: Buffer): number;
  /** In milliseconds; -1 if there has been no output. */
  lastOutputAge(id: number): number;
  /** Fills a `struct cut`, and puts in `unlogged` what the log has yet to be given. */
  pauseChannel(id: number, cut: Buffer, unlogged: Buffer[]): number;
  resumeChannel(id: number, logFd: number, capacity: number, written: number): void;
  /** Changes the log in the middle of a run. Returns how much the old one was given. */
  swapLog(id: number, logFd: number, capacity: number, written: number): number;
  measureChannel(id: number): [printed: number, taken: number, pipeFull: Flag];
  /** `reportDrained` makes it news when a stream of this channel has nothing queued any more. */
  checkChannel(id: number, reportDrained: number): [backlog: number, logError: number];
  /** Queues a line of our own, unless that many bytes of such lines are waiting already. */
  say(destination: Destination, line: Buffer, mostWaiting: number): Flag;
  readerProgress(): number;
  readNews(): [stdoutError: number, stderrError: number, droppedHookOutput: Flag];
  /** -1 if there is none. */
  nextChannelWithNews(): number;
  /** Whether all that was read has been written. From the first call on, it is news when a sink falls idle. */
  awaitIdle(): Flag;
  /** Ends the process without Node's reset of the standard streams, which aborts on a terminal that has hung up. */
  exit(code: number): never;
}
