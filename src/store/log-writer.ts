// Writes one run's log. While the run goes on, the file is usually lent to native/addon/output/run_log.c.
import type { LogBorrower, RunLog } from '../runtime/output-port.ts';
import { attempt } from '../system/errors.ts';
import { fs } from './fs.ts';
import { cutLog, extentOf, HEADER_SIZE, header, stepOf, WRITTEN_AT } from './log-file.ts';
import { isHung, isOutOfRoom, NEW_FILE, writeAll } from './safe-files.ts';

const gapNote = (why: string): Buffer => Buffer.from(`\n[runagain: ${why}, so some output may be missing here]\n`);

export class LogWriter implements RunLog {
  /** -1 while there is no file. */
  fd = -1;
  written = 0;
  readonly capacity: number;
  readonly #path: string;
  readonly #onError: (error: unknown) => void;
  #state: 'writing' | 'needs room' | 'broken' = 'needs room';
  #wasHung = false;
  #unwritten: readonly Buffer[] = [];
  #borrower: LogBorrower | null = null;

  constructor(path: string, largestFile: number, onError: (error: unknown) => void) {
    this.capacity = largestFile - HEADER_SIZE;
    this.#path = path;
    this.#onError = onError;
  }

  get needsRoom(): boolean {
    return this.#state === 'needs room';
  }

  get sizeOnDisk(): number {
    return this.fd < 0 ? 0 : (attempt(() => fs.fstatSync(this.fd).size) ?? 0);
  }

  create(): void {
    this.#state = 'writing';
    this.#write(() => {
      if (this.fd < 0) this.fd = fs.openSync(this.#path, NEW_FILE, 0o600);
      writeAll(this.fd, header(this.capacity, 0), 0);
    });
  }

  append(bytes: Buffer): void {
    this.#write(() => {
      for (let done = 0; done < bytes.length; ) {
        const at = this.written % this.capacity;
        const size = Math.min(bytes.length - done, stepOf(this.capacity), this.capacity - at);
        const wrote = fs.writeSync(this.fd, bytes, done, size, HEADER_SIZE + at);
        done += wrote;
        this.written += wrote;
        if (this.written > this.capacity)
          writeAll(this.fd, Buffer.from(BigUint64Array.of(BigInt(this.written)).buffer), WRITTEN_AT);
      }
    });
  }

  lendTo(borrower: LogBorrower): void {
    this.#borrower = borrower;
  }

  handBack(written: number, unwritten: readonly Buffer[]): void {
    this.written = written;
    this.#unwritten = unwritten;
  }

  fail(error: unknown): void {
    this.#wasHung = isHung(error);
    if (this.#state !== 'broken') this.#state = this.#wasHung || isOutOfRoom(error) ? 'needs room' : 'broken';
    this.#onError(error);
  }

  /** Keeps the log from taking room that is freed, until `resume`. */
  stop(): void {
    this.#borrower?.suspend();
    if (this.#state === 'writing') this.#state = 'needs room';
  }

  /** Cuts a stopped log down to its end, in a file of at most this size. */
  cut(size: number): void {
    attempt(() => (size > 0 ? cutLog(this.fd, size) : fs.ftruncateSync(this.fd, 0)));
  }

  /** Goes on after a full disk or a volume that hung, from wherever the file ends. */
  resume(): void {
    this.#borrower?.suspend();
    const extent = this.sizeOnDisk < HEADER_SIZE ? undefined : attempt(() => extentOf(this.fd));
    this.written = extent ? extent.end - extent.dropped : 0;
    if (extent) this.#state = 'writing';
    else this.create();
    this.append(gapNote(this.#wasHung ? 'the volume did not answer' : 'the disk was full'));
    if (this.#state === 'writing') this.#borrower?.resume();
  }

  /** Returns the size of the file, which is 0 only if there is none. */
  close(extra: string): number {
    for (const bytes of this.#unwritten) this.append(bytes);
    if (extra !== '') this.append(Buffer.from(extra));
    if (this.fd < 0) return 0;
    const size = this.#state === 'writing' ? HEADER_SIZE + Math.min(this.written, this.capacity) : this.sizeOnDisk;
    attempt(() => fs.closeSync(this.fd));
    this.#state = 'broken';
    return Math.max(size, HEADER_SIZE);
  }

  #write(action: () => void): void {
    try {
      if (this.#state === 'writing') action();
    } catch (error) {
      this.fail(error);
    }
  }
}
