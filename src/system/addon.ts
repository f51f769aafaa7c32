// The bindings of src/native. A number below 0 is an errno.
import { causeOf, systemError } from './errors.ts';

type Flag = 0 | 1;

export interface Addon {
  whenReadable(fd: number, callback: () => void): number;
  lock(fd: number): number;
  isLocked(fd: number): Flag;

  /** The path fills `sun_path`. */
  listenOn(path: Buffer): number;
  answer(listener: number, reply: Buffer): void;

  isPreloaded(): Flag;
  openSignals(): number;
  readSignals(fd: number, into: Buffer): number;
  takeSignal(signal: number): number;
  releaseSignals(): number;

  /** The buffers hold NUL-terminated strings. A descriptor of -1 is none. */
  spawn(paths: Buffer, argv: Buffer, environment: Buffer, stdout: number, stderr: number, terminal: number): number;
  peekChild(): number;
  reap(pid: number): number;
  becomeSubreaper(): number;

  isForeground(terminal: number): Flag;
  setForeground(terminal: number, group: number): number;
  stoppedBy(pid: number): number;
  startWitness(group: number): number;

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

export function checked(result: number): number {
  if (result < 0) throw systemError(result);
  return result;
}

/** The addon, or why it cannot be used. */
export function loadAddon(libraryDirectory: string): Addon | string {
  if (process.platform !== 'linux') return `there is none for ${process.platform}`;
  const loaded = { exports: {} as Addon };
  try {
    process.dlopen(loaded, `${libraryDirectory}/addon-${process.arch}.node`);
  } catch (error) {
    return causeOf(error);
  }
  return loaded.exports.isPreloaded() ? loaded.exports : 'the launcher did not preload it';
}
