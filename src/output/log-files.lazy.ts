// Drives the addon's log files, which native/addon/logfile/logfile.h describes.
import { dirname, resolve } from 'node:path';
import type { LogFile, LogFiles } from '../runtime/output-port.ts';
import type { Addon } from '../system/addon.ts';
import { causeOf, codeOf, systemError } from '../system/errors.ts';
import type { WarnOnce } from './logger.ts';

const [REOPEN, CLEAR, CLOSE] = [1, 2, 3];
const [OPENING, WRITING, ROTATING] = [0, 1, 2];
const WRITERS = 4;
const STALL_MS = 2000;
// Each rotation tries this many names.
const MOST_BACKUPS = 100_000;

interface Known {
  readonly id: number;
  readonly path: string;
  users: number;
}

interface Wait {
  /** For each writer, how many jobs it must have done. */
  readonly counts: readonly number[];
  readonly callback: () => void;
}

function describeFault(path: string, step: number, error: Error): string {
  const cause = causeOf(error);
  const lost = 'The programs go on, and the file misses their lines until that is mended';
  if (codeOf(error) === 'EMLINK')
    return `the log file ${path} is not written: its path has a link that a user other than root may have made. Remove the link, or make it root's with chown -h`;
  if (step === OPENING) return `cannot open the log file ${path}: ${cause}. ${lost}`;
  if (step === WRITING) return `cannot write to the log file ${path}: ${cause}. ${lost}`;
  if (step === ROTATING) return `cannot rotate the log file ${path}: ${cause}. It grows until that is mended`;
  return `the volume of the log file ${path} is stalled or too slow. ${lost}`;
}

export class NativeLogFiles implements LogFiles {
  readonly #addon: Addon;
  readonly #warn: WarnOnce;
  readonly #byPath = new Map<string, Known>();
  readonly #shownAs = new Map<string, string>();
  readonly #byId: Known[] = [];
  /** Directories have writers of their own while those last, so that a stalled volume costs the others nothing. */
  readonly #writerOf = new Map<string, number>();
  readonly #waits: Wait[] = [];
  #stallTimer: NodeJS.Timeout | undefined;
  /** How many jobs had been done when a wait was last given up. */
  #stalledAt = -1;

  constructor(addon: Addon, warn: WarnOnce) {
    this.#addon = addon;
    this.#warn = warn;
  }

  /** Returns the file's id, or -1. All who name one path share one file, by the rules of the latest. */
  use(file: LogFile, conceal?: (message: string) => string): number {
    const path = resolve(file.path);
    if (conceal) this.#shownAs.set(path, conceal(path));
    const isNew = !this.#byPath.has(path);
    const known = this.#byPath.get(path) ?? this.#add(path, file);
    if (!known) return -1;
    this.#addon.setLogRules(
      known.id,
      Math.min(file.maxBytes, Number.MAX_SAFE_INTEGER),
      Math.min(file.backups, MOST_BACKUPS),
    );
    if (known.users++ === 0) this.#addon.askLogFile(known.id, isNew && file.isAuto ? CLEAR : REOPEN);
    return known.id;
  }

  release(id: number): void {
    const known = this.#byId[id];
    if (known && --known.users === 0) this.#addon.askLogFile(id, CLOSE);
  }

  open(file: LogFile): (text: string) => void {
    const id = this.use(file);
    return (text) => this.#addon.appendToLogFile(id, Buffer.from(text));
  }

  reopen(): void {
    for (const { id, users } of this.#byId) if (users > 0) this.#addon.askLogFile(id, REOPEN);
  }

  clear(path: string): void {
    const known = this.#byPath.get(resolve(path));
    if (known) this.#addon.askLogFile(known.id, CLEAR);
    if (known?.users === 0) this.#addon.askLogFile(known.id, CLOSE);
  }

  whenWritten(callback: () => void): void {
    this.#waits.push({ counts: this.#progress([]).map(([asked]) => asked), callback });
    this.readNews();
  }

  readNews(): void {
    for (let wait = this.#waits[0]; wait; wait = this.#waits[0]) {
      const { counts } = wait;
      const done = this.#progress(counts).map(([, count]) => count);
      const behind = done.filter((count, writer) => count < (counts[writer] ?? 0));
      const mark = behind.reduce((sum, count) => sum + count, 0);
      if (behind.length > 0 && mark !== this.#stalledAt) {
        this.#stallTimer ??= setTimeout(() => this.#giveUpAt(mark), STALL_MS);
        break;
      }
      if (behind.length > 0)
        this.#warn('logfile.failed', 'a volume is stalled, so its log files lack their last lines');
      clearTimeout(this.#stallTimer);
      this.#stallTimer = undefined;
      this.#waits.shift();
      this.#warnOfFaults();
      wait.callback();
    }
    this.#warnOfFaults();
  }

  #giveUpAt(mark: number): void {
    this.#stallTimer = undefined;
    this.#stalledAt = mark;
    this.readNews();
  }

  #progress(awaited: readonly number[]): [asked: number, done: number][] {
    return Array.from({ length: WRITERS }, (_none, writer) => this.#addon.awaitLogWriter(writer, awaited[writer] ?? 0));
  }

  #add(path: string, { isAuto }: LogFile): Known | undefined {
    const writer = this.#writerOf.get(dirname(path)) ?? this.#writerOf.size % WRITERS;
    this.#writerOf.set(dirname(path), writer);
    const id = this.#addon.addLogFile(Buffer.from(path), writer, Number(isAuto === true));
    if (id < 0) {
      this.#warnOf(path, OPENING, id);
      return undefined;
    }
    const known = { id, path, users: 0 };
    this.#byPath.set(path, known);
    this.#byId[id] = known;
    return known;
  }

  #warnOfFaults(): void {
    for (;;) {
      const [id, step, error] = this.#addon.nextLogFault();
      const known = this.#byId[id];
      if (!known) return;
      this.#warnOf(known.path, step, error);
    }
  }

  #warnOf(path: string, step: number, error: number): void {
    this.#warn(
      'logfile.failed',
      describeFault(this.#shownAs.get(path) ?? path, step, systemError(error)),
      `${step} ${path}`,
    );
  }
}
