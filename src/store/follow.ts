// Prints kept output, and goes on printing as more is written.
import { closeSync, openSync, watch } from 'node:fs';
import { attempt, codeOf, Refusal } from '../system/errors.ts';
import { print } from '../system/stdio.ts';
import { loggedRuns, logPath } from './layout.ts';
import { extentOf, READ_LOG, readLog } from './log-file.ts';

const PIECE_BYTES = 256 * 1024;
// A supervisor that is killed changes no file, so its death has to be looked for.
const LOOK_FOR_LIFE_MS = 500;

export class LogPrinter {
  readonly run: number;
  readonly #fd: number;
  #at = 0;

  private constructor(run: number, fd: number) {
    this.run = run;
    this.#fd = fd;
  }

  /** Undefined if that run's output is not kept. */
  static open(directory: string, run: number): LogPrinter | undefined {
    try {
      return new LogPrinter(run, openSync(logPath(directory, run), READ_LOG));
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return undefined;
      throw error;
    }
  }

  /** Prints what had been written when it was called. False once our reader has gone. */
  catchUp(): boolean {
    let extent = extentOf(this.#fd);
    if (!extent) throw new Refusal(`the log of run ${this.run} is corrupt`);
    for (const { end } = extent; extent && this.#at < end; ) {
      if (this.#at < extent.start) {
        print(
          2,
          `runagain: ${extent.start - this.#at} bytes of run ${this.run}'s output were dropped (--log-max-size)\n`,
        );
        this.#at = extent.start;
      }
      const bytes = readLog(this.#fd, extent, this.#at, PIECE_BYTES);
      extent = extentOf(this.#fd);
      if (extent && this.#at < extent.start) continue; // overwritten while we read it
      if (bytes.length === 0) break;
      if (!print(1, bytes)) return false;
      this.#at += bytes.length;
    }
    return true;
  }

  close(): void {
    closeSync(this.#fd);
  }
}

/** Goes from run to run, starting at `first`, until the supervisor has gone. */
export function follow(directory: string, first: number, isAlive: () => boolean): Promise<void> {
  let printer: LogPrinter | undefined;
  let expected = first;
  const advance = (): boolean => {
    // A run's file is complete before the next one's exists, so list first and read after.
    const later = loggedRuns(directory).filter((run) => run >= expected);
    if (printer?.catchUp() === false) return false;
    for (const run of later) {
      const next = LogPrinter.open(directory, run);
      if (!next) continue;
      if (run > expected) print(2, `runagain: no output is kept of runs ${expected} to ${run - 1}\n`);
      printer?.close();
      printer = next;
      expected = run + 1;
      if (!next.catchUp()) return false;
    }
    return true;
  };
  return new Promise((resolve, reject) => {
    const look = (): void => {
      try {
        const alive = isAlive();
        if (!advance() || !alive) resolve();
      } catch (error) {
        reject(error instanceof Error ? error : new Error(String(error)));
      }
    };
    attempt(() => watch(directory, look));
    setInterval(look, LOOK_FOR_LIFE_MS);
    look();
  });
}
