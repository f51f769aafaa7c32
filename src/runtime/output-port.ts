// What the runtime needs from output/.
import type { LogTargets } from '../config/plan/instance-command.ts';
import type { Tails } from '../core/instance/state.ts';
import type { Sample } from '../core/protocol.ts';

/** A writer outside JavaScript. Both calls do nothing once it has left the log. */
export interface LogBorrower {
  /** Stops writing, and calls `handBack` or `fail`. */
  suspend(): void;
  /** Goes on, with the log's fields as they are now. */
  resume(): void;
}

/** Where one run's output is kept. */
export interface RunLog {
  /** -1 while there is no file. */
  readonly fd: number;
  readonly capacity: number;
  /** Where in the ring a writer starts. */
  readonly written: number;
  lendTo(borrower: LogBorrower): void;
  append(bytes: Buffer): void;
  /** Takes the file back from a writer outside JavaScript, with what that had yet to write. Touches no disk. */
  handBack(written: number, unwritten: readonly Buffer[]): void;
  fail(error: unknown): void;
}

export interface Cut {
  readonly tails: Tails;
  readonly congested: boolean;
}

export type StreamName = 'stdout' | 'stderr';

/** A file that is rotated as supervisord rotates its logs. */
export interface LogFile {
  readonly path: string;
  /** 0 for no rotation. */
  readonly maxBytes: number;
  readonly backups: number;
  /** An `AUTO` log: it starts empty, and only our own user may read it. */
  readonly isAuto?: boolean;
}

export interface ChannelSetup {
  /** Put before each line on stdout and stderr. Only a pool has one. */
  readonly prefix: string;
  /** The run's stderr goes where its stdout does. */
  readonly redirectStderr: boolean;
  readonly hasHooks: boolean;
  /** Processes may outlive the channel's last run, so `close` leaves their pipes open until they have gone. */
  readonly keepsLeftovers?: boolean;
  /** Only a pool's streams can go to files. */
  readonly logs?: LogTargets | null;
  /** Takes out of a warning about a log file what the environment put into its path. */
  readonly conceal?: (message: string) => string;
  /**
   * Only in a pool. It is given whole lines, without the prefix, and has had all of a run's when `pause` returns.
   * It never holds a run up: lines are skipped while more than 1 MiB waits for it.
   */
  readonly onOutput?: ((stream: StreamName, bytes: Buffer) => void) | null;
}

export interface LogPart {
  readonly bytes: Buffer;
  /** Of the whole file. */
  readonly size: number;
  readonly inode: number;
}

/** Other threads write and read the log files, and a fault there costs one warning for each file. */
export interface LogFiles {
  /** Which of our own streams the path leads to, as by a link to /dev/stdout. */
  streamAt(path: string): StreamName | undefined;
  /** Creates the file, and returns what appends to it. Give that whole lines. */
  open(file: LogFile): (text: string) => void;
  /** Creates the file ahead of its first run. */
  create(file: LogFile, conceal: (message: string) => string): void;
  /** Closes every file and opens its path again, as after logrotate has moved it. */
  reopen(): void;
  /** Empties a file that has been opened. Its backups stay. False if its volume does not answer. */
  clear(path: string): Promise<boolean>;
  /**
   * Reads the file or its latest backup, after all lines that are queued for it. A negative `from` counts from the end.
   * Null if there is no file that we may read.
   */
  read(path: string, from: number, most: number, ofBackup?: boolean): Promise<LogPart | null>;
}

/** The pipes of one instance. They serve each of its runs, so no restart has to make new ones. */
export interface Channel {
  /** What runs and hooks write to. A run is handed our own stdout or stderr where that is -1. */
  readonly fds: { readonly stdout: number; readonly stderr: number; readonly hooks: number };
  /** True at first. */
  readonly paused: boolean;
  /** Ends a run's output here. Whatever is printed next waits in its pipe for `resume`. */
  pause(): Cut;
  resume(log: RunLog | null): void;
  measure(): Pick<Sample, 'printed' | 'taken' | 'pipeFull'>;
  /** The last TAIL_BYTES of the run's stdout, one character a byte. Null if it may have printed more than has been read. */
  peek(): string | null;
  /** How long ago its runs last printed something; null if they never have. */
  lastOutputAgeMs(): number | null;
  /** Calls back once the reader has caught up enough for another run. */
  whenUncongested(callback: () => void): void;
  /** Frees the pipes of a paused channel. What has been taken from them is still delivered. */
  close(): void;
}

export interface Output {
  /** A single command opens one, and a pool one for each instance. Throws if descriptors have run out. */
  open(setup: ChannelSetup): Channel;
  /** Queues a line of our own, as a rule for stderr. False if it was dropped, because too many are waiting. */
  say(line: string, stream?: StreamName): boolean;
  /** The first call loads their code. Only a pool has log files. */
  logFiles(): LogFiles;
  /** Changes whenever a reader takes something. */
  readerProgress(): number;
  whenDelivered(callback: () => void): void;
}

/** More than this of an instance's output, waiting in memory for a reader, holds its next run back. */
export const CONGESTION_BYTES = 1024 * 1024;
export const OWN_LINES_BYTES = 256 * 1024;
export const TAIL_BYTES = 8192;
