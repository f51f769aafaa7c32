// Reads our signals, and reaps our children.
import { SIGCHLD } from '../config/signals.ts';
import { type Addon, checked } from '../system/addon.ts';
import { childrenOf } from '../system/proc.ts';
import type { ChildExit, OnExits, Parent } from './parent.ts';

// A storm of orphans must leave signals their turn.
const MOST_REAPED_AT_ONCE = 256;

export class OwnChildren implements Parent {
  onExits: OnExits = () => {};
  readonly #addon: Addon;
  readonly #signalFd: number;
  readonly #signalBuffer = Buffer.alloc(64);
  #childChanged = false;

  constructor(addon: Addon) {
    this.#addon = addon;
    this.#signalFd = checked(addon.openSignals());
  }

  listen(onSignal: (signal: number) => void): void {
    const onReadable = (): void => {
      const signals = this.#readSignals();
      if (signals) for (const signal of signals) onSignal(signal);
      if (this.#childChanged) this.#reap();
    };
    checked(this.#addon.whenReadable(this.#signalFd, onReadable));
    this.#reap();
  }

  takePendingSignals(): readonly number[] | undefined {
    const hadChanged = this.#childChanged;
    const signals = this.#readSignals();
    if (this.#childChanged && !hadChanged) setImmediate(this.#reap);
    return signals;
  }

  spawn(request: Buffer, done: (result: number) => void): void {
    done(this.#addon.spawn(request));
  }

  hasChildren(): boolean {
    return this.#addon.peekChild() >= 0;
  }

  children(): readonly number[] | undefined {
    return childrenOf(process.pid);
  }

  close(): void {}

  #readSignals(): readonly number[] | undefined {
    let signals: number[] | undefined;
    const count = this.#addon.readSignals(this.#signalFd, this.#signalBuffer);
    for (let index = 0; index < count; index++) {
      const signal = this.#signalBuffer[index] ?? 0;
      if (signal === SIGCHLD) this.#childChanged = true;
      else (signals ??= []).push(signal);
    }
    return signals;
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
    this.onExits(exits);
  };
}
