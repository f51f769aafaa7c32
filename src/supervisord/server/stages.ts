// Bounds the clients of one server, in number and in time.
import type { Socket } from 'node:net';
import { ConnectionLimit } from '../../system/connection-limit.ts';

const PATIENCE_MS = 10_000;

// Each stage has a limit of its own, so that clients without a password cannot push out those that have one.
const STAGES = {
  sending: { most: 128, isTimed: true },
  waiting: { most: 128, isTimed: false },
  following: { most: 32, isTimed: false },
  receiving: { most: 128, isTimed: true },
} as const;
export type Stage = keyof typeof STAGES;

export class Stages {
  readonly #limits = new Map<string, ConnectionLimit<Socket>>();
  readonly #deadlines = new Map<Socket, NodeJS.Timeout>();

  constructor(isShortOfDescriptors: () => boolean) {
    for (const [stage, { most }] of Object.entries(STAGES))
      this.#limits.set(stage, new ConnectionLimit(most, isShortOfDescriptors, (client) => client.destroy()));
  }

  enter(client: Socket, stage: Stage): void {
    this.leave(client);
    if (client.destroyed) return;
    this.#limits.get(stage)?.admit(client);
    if (STAGES[stage].isTimed)
      this.#deadlines.set(
        client,
        setTimeout(() => client.destroy(), PATIENCE_MS),
      );
  }

  leave(client: Socket): void {
    for (const limit of this.#limits.values()) limit.forget(client);
    clearTimeout(this.#deadlines.get(client));
    this.#deadlines.delete(client);
  }
}
