// The calls of fs.ts, as the thread of native/addon/system/volume.c makes them.
import { type Addon, checked } from '../system/addon.ts';
import type { FileStats } from '../system/files.ts';
import { AT_FDCWD, CALLS, EALREADY, ETIMEDOUT, STAT_FIELDS, STATE_VOLUME, statsFrom } from '../system/volume.ts';
import type { FileCalls } from './fs.ts';

const PATIENCE_MS = 1000;
const SYNC_PATIENCE_MS = 5000;
const UNTIL_STOP_SIGNAL = -1;
const LARGEST_CALL = 256 * 1024;
const [AT_SYMLINK_NOFOLLOW, AT_EMPTY_PATH] = [0x100, 0x1000];

/** The fields of `struct file_request`. */
interface Request {
  readonly call: keyof typeof CALLS;
  readonly fd?: number;
  readonly number?: number;
  readonly mode?: number;
  readonly given?: string | Buffer;
  readonly answer?: Buffer;
}

const partOf = (bytes: Buffer, offset: number, length: number): Buffer =>
  bytes.subarray(offset, offset + Math.min(length, LARGEST_CALL));

export class VolumeCalls implements FileCalls {
  /** The first run depends on what a named directory remembers, so until then only a stop ends a wait. */
  isStarting = false;
  readonly #addon: Addon;
  /** The closes and removals that were asked for while the volume hung. They go before any later call. */
  readonly #owed = new Map<string | number, Request>();

  constructor(addon: Addon) {
    this.#addon = addon;
  }

  openSync(path: string | Buffer, flags: number, mode: number): number {
    return checked(this.#ask({ call: 'open', given: path, number: flags, mode }));
  }

  closeSync(fd: number): void {
    this.#askSometime(fd, { call: 'close', fd });
  }

  unlinkSync(path: string): void {
    this.#askSometime(path, { call: 'unlink', given: path });
  }

  readSync(fd: number, into: Buffer, offset: number, length: number, position: number): number {
    return checked(this.#ask({ call: 'read', fd, number: position, answer: partOf(into, offset, length) }));
  }

  writeSync(fd: number, bytes: Buffer, offset: number, length: number, position: number): number {
    return checked(this.#ask({ call: 'write', fd, number: position, given: partOf(bytes, offset, length) }));
  }

  existsSync(path: string): boolean {
    const result = this.#ask({ call: 'stat', fd: AT_FDCWD, given: path });
    return (result === ETIMEDOUT || result === EALREADY ? checked(result) : result) >= 0;
  }

  fstatSync(fd: number): FileStats {
    return statsFrom(this.#numbers({ call: 'stat', fd, number: AT_EMPTY_PATH }));
  }

  lstatSync(path: string): FileStats {
    return statsFrom(this.#numbers({ call: 'stat', fd: AT_FDCWD, number: AT_SYMLINK_NOFOLLOW, given: path }));
  }

  statfsSync(path: string): ReturnType<FileCalls['statfsSync']> {
    const [type = 0, bsize = 0, blocks = 0, bavail = 0] = this.#numbers({ call: 'statfs', given: path });
    return { type, bsize, blocks, bavail };
  }

  ftruncateSync(fd: number, size: number): void {
    checked(this.#ask({ call: 'truncate', fd, number: size }));
  }

  fsyncSync(fd: number): void {
    checked(this.#ask({ call: 'sync', fd }));
  }

  renameSync(from: string, to: string): void {
    checked(this.#ask({ call: 'rename', given: `${from}\0${to}` }));
  }

  mkdirSync(path: string, mode: number): void {
    checked(this.#ask({ call: 'mkdir', given: path, mode }));
  }

  chmodSync(path: string, mode: number): void {
    checked(this.#ask({ call: 'chmod', given: path, mode }));
  }

  lock(fd: number): number {
    return this.#ask({ call: 'lock', fd });
  }

  #numbers(request: Request): Float64Array {
    const numbers = new Float64Array(STAT_FIELDS);
    checked(this.#ask({ ...request, answer: Buffer.from(numbers.buffer) }));
    return numbers;
  }

  #askSometime(key: string | number, request: Request): void {
    const result = this.#ask(request);
    if (result === EALREADY) this.#owed.set(key, request);
    checked(result);
  }

  #ask(request: Request): number {
    for (const [key, owed] of this.#owed) {
      if (this.#make(owed) === EALREADY) return EALREADY;
      this.#owed.delete(key);
    }
    return this.#make(request);
  }

  #make({ call, fd = -1, number = 0, mode = 0, given = '', answer }: Request): number {
    const patienceMs = this.isStarting ? UNTIL_STOP_SIGNAL : call === 'sync' ? SYNC_PATIENCE_MS : PATIENCE_MS;
    const bytes = typeof given === 'string' ? Buffer.from(given) : given;
    return this.#addon.callVolume(STATE_VOLUME, patienceMs, CALLS[call], fd, number, mode, bytes, answer);
  }
}
