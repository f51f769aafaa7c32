import { execFileSync } from 'node:child_process';
import { closeSync, constants, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { readOrEmpty, scratch, until } from './product.js';

/** The far end of a real pipe, which takes nothing until it is told to. Node's own "pipes" are sockets. */
export class Reader {
  #chunks = [];

  constructor() {
    this.path = join(scratch(), 'fifo');
    execFileSync('mkfifo', [this.path]);
    this.fd = openSync(this.path, constants.O_RDONLY | constants.O_NONBLOCK);
    onTestFinished(() => this.close());
  }

  /** Takes what is there, up to `most` bytes. False at the end of the stream. */
  take(most = 1 << 20) {
    const buffer = Buffer.allocUnsafe(most);
    try {
      const size = readSync(this.fd, buffer);
      this.#chunks.push(Buffer.from(buffer.subarray(0, size)));
      return size > 0;
    } catch (error) {
      if (error.code === 'EAGAIN') return true;
      throw error;
    }
  }

  /** All that has been taken so far. */
  get text() {
    return Buffer.concat(this.#chunks).toString();
  }

  async takeAll() {
    await until(() => !this.take());
    return this.text;
  }

  close() {
    if (this.fd !== null) closeSync(this.fd);
    this.fd = null;
  }
}

export const statusField = (pid, name) =>
  parseInt(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(readOrEmpty(`/proc/${pid}/status`))[1]);

export const sequence = (count) => Array.from({ length: count }, (_, index) => `${index + 1}\n`).join('');
