// One bound on the memory of large answers, for all clients of all servers.

const LARGE = 64 * 1024;
/** A large answer is not begun while this many characters wait for clients. Each can take two bytes. */
const HIGH_WATER = 2 * 1024 * 1024;
const MOST = 12 * 1024 * 1024;
/** How long a client may take nothing of its answer while others wait for theirs. */
const PATIENCE_MS = 250;

export interface Delivery {
  readonly size: number;
  /** Changes whenever the client takes something. */
  readonly progress: () => number;
  readonly drop: () => void;
}

export class AnswerBudget {
  /** The oldest first. */
  readonly #deliveries = new Set<Delivery>();
  #held = 0;
  #lastLarge: Promise<unknown> = Promise.resolve();
  #onRelease: (() => void) | undefined;

  /** Makes an answer of up to this size. Large ones are made one at a time, each once there is space for it. */
  afford<T>(size: number, make: () => Promise<T>): Promise<T> {
    if (size <= LARGE) return make();
    const made = this.#lastLarge.then(() => this.#makeSpace()).then(make);
    // By the next round of the event loop, the answer is among the deliveries.
    const nextRound = (): Promise<unknown> => new Promise(setImmediate);
    this.#lastLarge = made.then(nextRound, nextRound);
    return made;
  }

  /** Returns what to call once the answer has gone, or the client has. */
  hold(delivery: Delivery): () => void {
    for (const oldest of this.#deliveries) if (this.#held + delivery.size > MOST) this.#drop(oldest);
    this.#deliveries.add(delivery);
    this.#held += delivery.size;
    return () => this.#release(delivery);
  }

  #release(delivery: Delivery): void {
    if (!this.#deliveries.delete(delivery)) return;
    this.#held -= delivery.size;
    this.#onRelease?.();
  }

  #drop(delivery: Delivery): void {
    this.#release(delivery);
    delivery.drop();
  }

  async #makeSpace(): Promise<void> {
    while (this.#held > HIGH_WATER) {
      const before = [...this.#deliveries].map((delivery) => [delivery, delivery.progress()] as const);
      const isReleased = await new Promise<boolean>((resolve) => {
        this.#onRelease = (): void => resolve(true);
        setTimeout(() => resolve(false), PATIENCE_MS);
      });
      if (isReleased) continue;
      for (const [delivery, progress] of before) if (delivery.progress() === progress) this.#drop(delivery);
    }
  }
}
