// Reads our signals, and reaps our children.
import { SIGCHLD } from '../config/values/signals.ts';
import { type Addon, checked } from '../system/addon.ts';
import { childrenOf } from '../system/proc.ts';
import type { Keepers } from './keepers/keepers.ts';
import type { ChildExit, OnExits, Parent } from './parent.ts';

// A storm of orphans must not keep signals waiting.
const MOST_REAPED_AT_ONCE = 256;
const MOST_SIGNALS_AT_ONCE = 64;

/** The sender of a signal that no process sent, such as a terminal's. */
export const KERNEL = -1;

export type OnSignal = (signal: number, sender: number) => void;

export class OwnChildren implements Parent {
  onExits: OnExits = () => {};
  /** Keepers, and what comes to us from them, are no part of a single command's run. */
  keepers: Keepers | null = null;
  readonly #addon: Addon;
  readonly #signalFd: number;
  readonly #signals = new Int32Array(2 * MOST_SIGNALS_AT_ONCE);
  readonly #signalBytes = Buffer.from(this.#signals.buffer);
  #childChanged = false;

  constructor(addon: Addon) {
    this.#addon = addon;
    this.#signalFd = checked(addon.openSignals());
  }

  listen(onSignal: OnSignal): void {
    const onReadable = (): void => {
      this.#readSignals(onSignal);
      if (this.#childChanged) this.#reap();
    };
    checked(this.#addon.whenReadable(this.#signalFd, onReadable));
    this.#reap();
  }

  takePendingSignals(onSignal: OnSignal): void {
    const hadChanged = this.#childChanged;
    this.#readSignals(onSignal);
    if (this.#childChanged && !hadChanged) setImmediate(this.#reap);
  }

  spawn(request: Buffer, done: (result: number) => void): void {
    done(this.#addon.spawn(request));
  }

  hasChildren(): boolean {
    return this.#addon.peekChild() >= 0 && (this.keepers === null || this.children()?.length !== 0);
  }

  children(): readonly number[] | undefined {
    const { keepers } = this;
    const all = childrenOf(process.pid);
    return keepers ? all?.filter((pid) => !keepers.has(pid)) : all;
  }

  close(): void {}

  #readSignals(onSignal: OnSignal): void {
    const count = this.#addon.readSignals(this.#signalFd, this.#signalBytes);
    if (count === 1 && this.#signals[0] === SIGCHLD) this.#childChanged = true;
    else if (count > 0) this.#pass(this.#signals.slice(0, 2 * count), onSignal);
  }

  /** Takes a copy of the signals, because `onSignal` may lead to another read. */
  #pass(signals: Int32Array, onSignal: OnSignal): void {
    for (let at = 0; at < signals.length; at += 2) {
      const signal = signals[at] ?? 0;
      if (signal === SIGCHLD) this.#childChanged = true;
      else onSignal(signal, signals[at + 1] ?? 0);
    }
  }

  readonly #reap = (): void => {
    this.#childChanged = false;
    const exits: ChildExit[] = [];
    for (let pid = this.#addon.peekChild(); pid > 0; pid = this.#addon.peekChild()) {
      if (exits.length === MOST_REAPED_AT_ONCE) {
        setImmediate(this.#reap);
        break;
      }
      exits.push({ pid, status: checked(this.#addon.reap(pid)) });
    }
    this.onExits(this.keepers ? this.keepers.takeExits(exits) : exits);
  };
}
