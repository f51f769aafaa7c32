// Node's own stdin, stdout and stderr are never opened: that would make descriptors that the command shares non-blocking.
import { closeSync, fstatSync, writeSync } from 'node:fs';
import type * as Stream from 'node:stream';
import type * as Tty from 'node:tty';
import { codeOf } from './errors.ts';

// Linux's major number for /dev/null and its like.
const MEMORY_DEVICES = 1;

/** Loading node:tty takes milliseconds, so the usual answers are found without it. */
export function isTerminal(fd: number): boolean {
  const stats = fstatSync(fd);
  if (!stats.isCharacterDevice() || (process.platform === 'linux' && stats.rdev >> 8 === MEMORY_DEVICES)) return false;
  return (require('node:tty') as typeof Tty).isatty(fd);
}

/**
 * As it exits, Node puts back the terminal's modes, and aborts if the terminal has hung up. It passes over a descriptor
 * that is closed. A terminal that has hung up no longer answers as one, and a live one still gets its modes back.
 */
export function closeHungUpTerminalsAtExit(): void {
  process.on('exit', () => {
    for (const fd of [0, 1, 2]) if (fstatSync(fd).isCharacterDevice() && !isTerminal(fd)) closeSync(fd);
  });
}

/** Libraries reach for the standard streams as they load. They get stand-ins. */
export function replaceStandardStreams(onText: (text: string) => void): void {
  for (const name of ['stdin', 'stdout', 'stderr']) {
    let standIn: Stream.PassThrough | undefined;
    const create = (): Stream.PassThrough => new (require('node:stream') as typeof Stream).PassThrough();
    const get = (): Stream.PassThrough => (standIn ??= create().on('data', (chunk: Buffer) => onText(String(chunk))));
    Object.defineProperty(process, name, { configurable: true, get });
  }
}

/** Waits for the reader, so it is only for when nothing is being supervised. False once the reader has gone. */
export function print(fd: 1 | 2, data: string | Buffer): boolean {
  const bytes = typeof data === 'string' ? Buffer.from(data) : data;
  for (let done = 0; done < bytes.length; ) {
    try {
      done += writeSync(fd, bytes, done);
    } catch (error) {
      if (codeOf(error) !== 'EAGAIN') return false;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
    }
  }
  return true;
}
