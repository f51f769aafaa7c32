import type { Moment } from '../core/protocol.ts';

// Node fires a longer timer at once.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function monotonicNow(): number {
  return process.uptime() * 1000;
}

export function moment(): Moment {
  return { now: monotonicNow(), wall: Date.now(), random: Math.random() };
}

export class Timers {
  readonly #pending = new Map<string, NodeJS.Timeout>();

  set(name: string, ms: number, fire: () => void): void {
    this.clear(name);
    const chained = (): void => this.set(name, ms - LONGEST_TIMER_MS, fire);
    this.#pending.set(name, setTimeout(ms > LONGEST_TIMER_MS ? chained : fire, Math.min(ms, LONGEST_TIMER_MS)));
  }

  clear(name: string): void {
    clearTimeout(this.#pending.get(name));
    this.#pending.delete(name);
  }
}
