// Lends the terminal to each run, as a shell does to a job.
import { fstatSync, futimesSync } from 'node:fs';
import { SIGCONT, SIGRTMAX, SIGTSTP } from '../config/values/signals.ts';
import { attempt } from '../system/errors.ts';
import { signalGroup, signalProcess } from '../system/kill.ts';
import type { Addon } from '../system/addon.ts';

// The kernel notes a read of a terminal only if the access time is from an earlier span of 8 seconds.
const LONG_ENOUGH_AGO_S = 16;

export class Terminal {
  witness: number | null = null;
  readonly #addon: Addon;
  readonly #fd: number;
  readonly #onKey: (signal: number) => void;
  readonly #watchesReads: boolean;
  #lent = false;
  /** The terminal's access time when it was lent, or null if reads are not watched. */
  #accessedAt: number | null = null;
  #wasRead = false;

  /** `onKey` is told of each signal that a key or a hang-up has sent to the run. */
  constructor(addon: Addon, fd: number, onKey: (signal: number) => void, watchesReads: boolean) {
    this.#watchesReads = watchesReads;
    this.#onKey = onKey;
    this.#addon = addon;
    this.#fd = fd;
  }

  /** The descriptor through which the run is to take the terminal; -1 if we are in the background. */
  offer(): number {
    this.#lent = this.#addon.isForeground(this.#fd) === 1;
    if (this.#lent && this.#watchesReads) this.#setAccessTimeBack();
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
    this.#noteRead();
    this.#addon.setForeground(this.#fd, 0);
    this.#addon.takeSignal(SIGTSTP); // the kernel skips this where no shell could continue us
    if (this.offer() >= 0) this.#addon.setForeground(this.#fd, pid);
    signalGroup(pid, SIGCONT);
  }

  /** Says whether the run has read what somebody typed. */
  takeBack(): boolean {
    this.#noteRead();
    const wasRead = this.#wasRead;
    this.#wasRead = false;
    if (this.#lent) this.#addon.setForeground(this.#fd, 0);
    this.#lent = false;
    if (this.witness === null) return wasRead;
    signalProcess(this.witness, SIGRTMAX);
    signalProcess(this.witness, SIGCONT);
    this.witnessEnded(Math.max(0, this.#addon.reap(this.witness)), 0);
    return wasRead;
  }

  /** A read sets the terminal's access time. */
  #noteRead(): void {
    if (this.#lent && this.#accessedAt !== null) this.#wasRead ||= fstatSync(this.#fd).atimeMs !== this.#accessedAt;
  }

  /** Only the terminal's owner may. For anybody else, a read within seconds of an earlier one goes unnoticed. */
  #setAccessTimeBack(): void {
    attempt(() => futimesSync(this.#fd, Date.now() / 1000 - LONG_ENOUGH_AGO_S, fstatSync(this.#fd).mtime));
    this.#accessedAt = fstatSync(this.#fd).atimeMs;
  }
}
