// Lends the terminal to each run, as a shell does to a job.
import { SIGCONT, SIGRTMAX, SIGTSTP } from '../config/values/signals.ts';
import { signalGroup, signalProcess } from '../system/kill.ts';
import type { Addon } from '../system/addon.ts';

export class Terminal {
  witness: number | null = null;
  readonly #addon: Addon;
  readonly #fd: number;
  readonly #onKey: (signal: number) => void;
  #lent = false;

  /** `onKey` is told of each signal that a key or a hang-up has sent to the run. */
  constructor(addon: Addon, fd: number, onKey: (signal: number) => void) {
    this.#onKey = onKey;
    this.#addon = addon;
    this.#fd = fd;
  }

  /** The descriptor through which the run is to take the terminal; -1 if we are in the background. */
  offer(): number {
    this.#lent = this.#addon.isForeground(this.#fd) === 1;
    return this.#lent ? this.#fd : -1;
  }

  /** Without this, a command that exits 0 on Ctrl-C would be started again. */
  watchKeys(group: number): void {
    const pid = this.#addon.startWitness(group);
    this.witness = pid > 0 ? pid : null;
  }

  /** `group` is the run's, or 0 if that has ended. */
  witnessEnded(status: number, group: number): void {
    this.witness = null;
    const key = status >> 8;
    if (key === 0) return;
    if (group !== 0) this.watchKeys(group);
    this.#onKey(key);
  }

  /** Passes Ctrl-Z on to the shell that started us. With no such shell, the run just goes on. */
  followSuspension(pid: number): void {
    if (!this.#lent || this.#addon.stoppedBy(pid) !== SIGTSTP) return;
    this.#addon.setForeground(this.#fd, 0);
    this.#addon.takeSignal(SIGTSTP); // the kernel skips this where no shell could continue us
    if (this.offer() >= 0) this.#addon.setForeground(this.#fd, pid);
    signalGroup(pid, SIGCONT);
  }

  takeBack(): void {
    if (this.#lent) this.#addon.setForeground(this.#fd, 0);
    this.#lent = false;
    if (this.witness === null) return;
    signalProcess(this.witness, SIGRTMAX);
    signalProcess(this.witness, SIGCONT);
    this.witnessEnded(Math.max(0, this.#addon.reap(this.witness)), 0);
  }
}
