// Bounds the connections that clients hold, so that descriptors are left for runs, hooks and logs.
import { descriptorUse } from './limits.ts';

// However few descriptors are left, so that a probe and a scrape can overlap.
const FEWEST_CLIENTS = 2;
// More than the largest pool and all its clients take.
const AMPLE_DESCRIPTORS = 8192;

export function hasFreeDescriptors(count: number): boolean {
  const { used, limit } = descriptorUse(AMPLE_DESCRIPTORS);
  return limit - used >= count;
}

/** When there are too many the oldest goes, so that idle clients cannot keep a new one out. */
export class ConnectionLimit<Client> {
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
