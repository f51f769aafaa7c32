// Drives the addon's log files, which native/addon/logfile/logfile.h describes.
import { resolve } from 'node:path';
import type { LogFile, LogFiles, LogPart, StreamName } from '../runtime/output-port.ts';
import { type Addon, checked } from '../system/addon.ts';
import { causeOf, codeOf, systemError } from '../system/errors.ts';
import { isSameFile } from '../system/files.ts';
import { lookAtLogPath } from '../system/volume.ts';
import { LogJobs } from './log-jobs.ts';
import type { WarnOnce } from './logger.ts';

const [REOPEN, CLEAR, CLOSE, READ, READ_BACKUP, NOTHING] = [1, 2, 3, 4, 5, 6];
const [OPENING, WRITING, ROTATING] = [0, 1, 2];
const WRITE_PATIENCE_MS = 2000;
const READ_PATIENCE_MS = 5000;
// Each rotation tries this many names.
const MOST_BACKUPS = 100_000;
/** EMLINK is a link that root may not follow, and ESPIPE is no regular file. */
const NO_FILE: readonly unknown[] = ['ENOENT', 'ENOTDIR', 'ELOOP', 'EMLINK', 'ESPIPE'];

interface Known {
  readonly id: number;
  readonly path: string;
  /** Undefined while it has only been read. */
  users?: number;
}

function describeFault(path: string, step: number, error: Error): string {
  const cause = causeOf(error);
  const lost = 'The programs go on, and the file misses their lines until that is mended';
  if (codeOf(error) === 'EMLINK')
    return `the log file ${path} is not written: its path has a link that a user other than root may have made. Remove the link, or make it root's with chown -h`;
  if (step === OPENING) return `cannot open the log file ${path}: ${cause}. ${lost}`;
  if (step === WRITING) return `cannot write to the log file ${path}: ${cause}. ${lost}`;
  if (step === ROTATING) return `cannot rotate the log file ${path}: ${cause}. It grows until that is mended`;
  return `the log file ${path} is stalled, and takes nothing. ${lost}`;
}

export class NativeLogFiles implements LogFiles {
  readonly #addon: Addon;
  readonly #warn: WarnOnce;
  readonly #byPath = new Map<string, Known>();
  readonly #shownAs = new Map<string, string>();
  readonly #byId: Known[] = [];
  readonly #jobs: LogJobs;

  constructor(addon: Addon, warn: WarnOnce) {
    this.#addon = addon;
    this.#warn = warn;
    this.#jobs = new LogJobs(addon);
  }

  streamAt(path: string): StreamName | undefined {
    const found = lookAtLogPath(this.#addon, path);
    if (typeof found === 'string') return undefined;
    return isSameFile(found, 1) ? 'stdout' : isSameFile(found, 2) ? 'stderr' : undefined;
  }

  /** Returns the file's id, or -1. All who name one path share one file, by the rules of the latest. */
  use(file: LogFile, conceal?: (message: string) => string): number {
    const path = resolve(file.path);
    if (conceal) this.#shownAs.set(path, conceal(path));
    const known = this.#know(path);
    if (typeof known === 'number') {
      this.#warnOf(path, OPENING, known);
      return -1;
    }
    const maxBytes = Math.min(file.maxBytes, Number.MAX_SAFE_INTEGER);
    this.#addon.setLogRules(known.id, maxBytes, Math.min(file.backups, MOST_BACKUPS), Number(file.isAuto === true));
    if (!known.users) this.#addon.askLogFile(known.id, known.users === undefined && file.isAuto ? CLEAR : REOPEN);
    known.users = (known.users ?? 0) + 1;
    return known.id;
  }

  release(id: number): void {
    const known = this.#byId[id];
    if (known?.users && --known.users === 0) this.#addon.askLogFile(id, CLOSE);
  }

  open(file: LogFile): (text: string) => void {
    const id = this.use(file);
    return (text) => this.#addon.appendToLogFile(id, Buffer.from(text));
  }

  create(file: LogFile, conceal?: (message: string) => string): void {
    this.release(this.use(file, conceal));
  }

  reopen(): void {
    for (const { id, users } of this.#byId) if (users) this.#addon.askLogFile(id, REOPEN);
  }

  async clear(path: string): Promise<boolean> {
    const known = this.#byPath.get(resolve(path));
    if (known?.users === undefined) return true;
    const cleared = this.#jobs.ask({ file: known.id, request: CLEAR, patienceMs: WRITE_PATIENCE_MS });
    if (known.users === 0) this.#addon.askLogFile(known.id, CLOSE);
    return (await cleared) !== null;
  }

  async read(path: string, from: number, most: number, ofBackup: boolean = false): Promise<LogPart | null> {
    const known = this.#know(resolve(path));
    const file = typeof known === 'number' ? checked(known) : known.id;
    const into = Buffer.allocUnsafeSlow(most);
    const request = ofBackup ? READ_BACKUP : READ;
    const answer = await this.#jobs.ask({ file, request, from, into, patienceMs: READ_PATIENCE_MS });
    if (!answer) throw new Error("the log's volume does not answer");
    const { got, size, inode } = answer;
    if (got < 0 && NO_FILE.includes(codeOf(systemError(got)))) return null;
    return { bytes: into.subarray(0, checked(got)), size, inode };
  }

  /** Resolves once each file has all that was queued for it, or is stalled. */
  async flush(): Promise<void> {
    const flushOne = async ({ id, path }: Known): Promise<void> => {
      if (await this.#jobs.ask({ file: id, request: NOTHING, patienceMs: WRITE_PATIENCE_MS })) return;
      const message = `the log file ${this.#shownAs.get(path) ?? path} is stalled, so it lacks its last lines`;
      this.#warn('logfile.failed', message, `last ${path}`);
    };
    await Promise.all(this.#byId.filter(({ users }) => users !== undefined).map(flushOne));
    this.#warnOfFaults();
  }

  readNews(): void {
    this.#warnOfFaults();
    this.#jobs.readAnswers();
  }

  /** A number is an errno. */
  #know(path: string): Known | number {
    const id = this.#byPath.get(path)?.id ?? this.#addon.addLogFile(Buffer.from(path));
    if (id < 0) return id;
    const known = (this.#byId[id] ??= { id, path });
    this.#byPath.set(path, known);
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
