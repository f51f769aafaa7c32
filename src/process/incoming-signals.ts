// Turns the signals that reach us, or a keeper, into events. Those of our own terminal are not for forwarding.
import { SIGCONT, SIGHUP, SIGTSTP } from '../config/values/signals.ts';
import type { Event } from '../core/protocol.ts';
import { monotonicNow } from '../runtime/clock.ts';
import type { Send } from '../runtime/ports.ts';
import type { Addon } from '../system/addon.ts';
import { KERNEL } from './own-children.ts';

// Some terminal programs send SIGHUP through the shell first, and close the terminal a moment later.
const CLOSING_MS = 1000;
// How long `pkill` or `kill -1` may take to go from one of our processes to the next.
const SWEEP_MS = 1000;

export interface Job {
  /** Signals the process group of each run. */
  signalRuns(signal: number): void;
  /** Called once, when our terminal has hung up. */
  onHangUp(): void;
}

export class IncomingSignals {
  send: Send = () => {};
  readonly #addon: Addon;
  readonly #job: Job;
  /** Our controlling terminal; negative if there is none, or if we were started with `nohup`. */
  readonly #terminal: number;
  #hasHungUp = false;
  /** By signal, who sent it last and to which of our processes. */
  readonly #latest = new Map<number, { readonly sender: number; readonly receiver: number; readonly at: number }>();

  constructor(addon: Addon, job: Job) {
    this.#addon = addon;
    this.#job = job;
    this.#terminal = addon.wasIgnored(SIGHUP) === 1 ? -1 : addon.openOwnTerminal();
  }

  /** `receiver` is our pid or a keeper's. */
  eventOf(signal: number, sender: number, receiver: number = process.pid): Event | undefined {
    if (signal === SIGTSTP && sender === KERNEL) {
      this.#suspend();
      return undefined;
    }
    if (signal === SIGHUP && this.#terminal >= 0) {
      if (sender === KERNEL || this.#hasLostTerminal()) return this.#hangUp();
      setTimeout(() => this.#hasLostTerminal() && this.onTerminalSignal(SIGHUP), CLOSING_MS).unref();
    }
    return this.#isCopy(signal, sender, receiver) ? undefined : { type: 'signal', signal };
  }

  readonly onSignal = (signal: number, sender: number, receiver?: number): void => {
    const event = sender === process.pid ? undefined : this.eventOf(signal, sender, receiver);
    if (event) this.send(event);
  };

  /** For a signal that the terminal has given to a run directly. */
  readonly onTerminalSignal = (signal: number): void => {
    const event = signal === SIGHUP ? this.#hangUp() : ({ type: 'keyPressed', signal } as const);
    if (event) this.send(event);
  };

  #hasLostTerminal(): boolean {
    return this.#addon.isOwnTerminal(this.#terminal) === 0;
  }

  #hangUp(): Event | undefined {
    if (this.#hasHungUp || this.#terminal < 0) return undefined;
    this.#hasHungUp = true;
    this.#job.onHangUp();
    return { type: 'terminalHungUp' };
  }

  /** Ctrl-Z stops the whole job until the shell continues it. The kernel skips our stop where no shell could. */
  #suspend(): void {
    if (process.pid === 1) return;
    this.#job.signalRuns(SIGTSTP);
    this.#addon.takeSignal(SIGTSTP);
    this.#job.signalRuns(SIGCONT);
  }

  /** One process that signals us and our keepers alike means it once. A second stop signal could cost a job. */
  #isCopy(signal: number, sender: number, receiver: number): boolean {
    const at = monotonicNow();
    const latest = this.#latest.get(signal);
    if (latest?.sender === sender && latest.receiver !== receiver && at - latest.at < SWEEP_MS) return true;
    this.#latest.set(signal, { sender, receiver, at });
    return false;
  }
}
