type Flag = 0 | 1;

export interface OutputBindings {
  openPump(): number;
  openSink(fd: 1 | 2, isPipe: number, isFile: number): number;
  openSource(index: number, sink: 1 | 2, recorded: Flag): number;
  /** Fills a `struct cut`, and puts in `unlogged` what the log has yet to be given. */
  pauseOutput(cut: Buffer, unlogged: Buffer[]): number;
  resumeOutput(logFd: number, capacity: number): void;
  say(line: Buffer, mostWaiting: number): Flag;
  measureOutput(): [printed: number, taken: number, pipeFull: Flag];
  readNews(
    reportIdle: number,
  ): [idle: Flag, backlog: number, stdoutError: number, stderrError: number, logError: number];
}
