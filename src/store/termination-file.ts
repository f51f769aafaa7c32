// Kubernetes bind-mounts this file, so it is written in place. The command may write to it too.
import { constants, ftruncateSync, statSync, writeSync } from 'node:fs';
import type { Warn } from '../runtime/ports.ts';
import type { TerminationFile } from '../runtime/store-port.ts';
import { attempt, causeOf } from '../system/errors.ts';
import { isSameFile, readInto, withFile } from '../system/files.ts';

const { O_APPEND, O_CREAT, O_NOCTTY, O_NONBLOCK, O_RDONLY, O_WRONLY } = constants;
const MOST_READ = 8192;
const NOTHING = Buffer.alloc(0);

abstract class Destination {
  protected readonly path: string;
  readonly #warn: Warn;

  constructor(path: string, warn: Warn) {
    this.path = path;
    this.#warn = warn;
  }

  protected open(flags: number, use: (fd: number) => void): void {
    try {
      withFile(this.path, flags | O_WRONLY | O_NONBLOCK | O_NOCTTY, use, 0o644);
    } catch (error) {
      const what = `cannot write the termination message to ${this.path}: ${causeOf(error)}`;
      this.#warn('termination.failed', `${what}. Point --termination-log at a writable file`);
    }
  }
}

class SharedFile extends Destination implements TerminationFile {
  readonly #scratch = Buffer.allocUnsafe(MOST_READ);
  #ours: Buffer | null = null;
  #theirs: Buffer = NOTHING;

  needsReset(): boolean {
    return this.#ours === null || this.#theirs.length > 0 || !this.#read().equals(this.#ours);
  }

  write(compose: (commandMessage: string) => string, reset: boolean, tries: number = 3): void {
    const present = Buffer.from(this.#read());
    const theirs = reset || this.#ours === null ? NOTHING : this.#commandsPart(present, this.#ours);
    const message = Buffer.from(compose(theirs.toString()));
    // One write covers the old text, so a SIGKILL before the truncation still leaves a message that parses.
    const padded = Buffer.concat([message, Buffer.alloc(Math.max(0, present.length - message.length), '\n')]);
    // Composing takes long enough for the command to write meanwhile, so look again just before overwriting.
    if (tries > 0 && !this.#read().equals(present)) return this.write(compose, reset, tries - 1);
    this.#theirs = theirs;
    this.#ours = present;
    if (message.equals(present)) return;
    this.open(O_CREAT, (fd) => {
      writeSync(fd, padded, 0, padded.length, 0);
      if (padded.length > message.length) ftruncateSync(fd, message.length);
      this.#ours = message;
    });
  }

  close(): void {}

  /** The command may have appended to our text, replaced it, or written over its start. */
  #commandsPart(present: Buffer, ours: Buffer): Buffer {
    if (present.subarray(0, ours.length).equals(ours)) {
      return Buffer.concat([this.#theirs, present.subarray(ours.length)]).subarray(0, MOST_READ);
    }
    let end = present.length;
    if (end === ours.length) while (end > 0 && present[end - 1] === ours[end - 1]) end--;
    return present.subarray(0, end);
  }

  /** Valid until the next call. */
  #read(): Buffer {
    return attempt(() => withFile(this.path, O_RDONLY | O_NONBLOCK, (fd) => readInto(fd, this.#scratch, 0))) ?? NOTHING;
  }
}

/** A terminal, a pipe or our own stdout cannot be rewritten, so it gets only the last message. */
class Stream extends Destination implements TerminationFile {
  #compose: ((commandMessage: string) => string) | undefined;

  needsReset(): boolean {
    return false;
  }

  write(compose: (commandMessage: string) => string): void {
    this.#compose = compose;
  }

  close(): void {
    const compose = this.#compose;
    this.#compose = undefined;
    if (compose) this.open(O_APPEND, (fd) => writeSync(fd, compose('')));
  }
}

export function openTerminationFile(path: string | null, warn: Warn): TerminationFile | null {
  if (path === null) return null;
  const stats = attempt(() => statSync(path, { throwIfNoEntry: false }));
  const isStream = stats && ((!stats.isFile() && !stats.isDirectory()) || isSameFile(stats, 1) || isSameFile(stats, 2));
  return isStream ? new Stream(path, warn) : new SharedFile(path, warn);
}
