// Bounds the connections that clients hold, so that descriptors are left for runs, hooks and logs.
import { readdirSync, readFileSync } from 'node:fs';
import { codeOf } from './errors.ts';

// However few descriptors are left, so that a probe and a scrape can overlap.
const FEWEST_CLIENTS = 2;
// More than the largest pool and all its clients take.
const AMPLE_DESCRIPTORS = 8192;

export function hasFreeDescriptors(count: number): boolean {
  try {
    const limit = Number(/^Max open files +(\d+)/m.exec(readFileSync('/proc/self/limits', 'latin1'))?.[1] ?? Infinity);
    return limit >= AMPLE_DESCRIPTORS || limit - readdirSync('/proc/self/fd').length >= count;
  } catch (error) {
    return codeOf(error) === 'ENOENT';
  }
}

/** When there are too many the oldest goes, so that idle clients cannot keep a new one out. */
export class Crowd<Client> {
  readonly #clients = new Set<Client>();
  readonly #most: number;
  readonly #isShort: () => boolean;
  readonly #drop: (client: Client) => void;

  constructor(most: number, isShortOfDescriptors: () => boolean, drop: (client: Client) => void) {
    this.#most = most;
    this.#isShort = isShortOfDescriptors;
    this.#drop = drop;
  }

  admit(client: Client): void {
    for (const oldest of this.#clients) {
      const { size } = this.#clients;
      if (size < FEWEST_CLIENTS || (size < this.#most && !this.#isShort())) break;
      this.#clients.delete(oldest);
      this.#drop(oldest);
    }
    this.#clients.add(client);
  }

  forget(client: Client): void {
    this.#clients.delete(client);
  }
}
