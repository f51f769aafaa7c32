// Ends what a run left behind. Only our own unreaped children are signalled, so no pid can have been reused; their
// descendants become our children in turn. A `kubectl exec` is nobody's child here, and is never touched.
import { SIGCONT, SIGKILL } from '../config/signals.ts';
import type { Warn } from '../runtime/ports.ts';
import { signalGroup, signalProcess } from '../system/kill.ts';
import { ownChildren } from '../system/proc.ts';
import type { SentSignals } from './sent-signals.ts';

// The kernel tells us when our child dies, but not when it execs, nor when a deeper process dies and leaves us its orphans.
const LOOK_AGAIN_MS = 100;

export interface Family {
  /** The process group of the latest run. */
  group: number;
  /** Children that no run left: those from before we started, and those that we may not signal. */
  readonly spared: Set<number>;
  /** Children that somebody else signals and reaps. They are only waited for. */
  readonly lent: Set<number>;
  readonly requests: SentSignals;
}

export class Sweep {
  readonly #family: Family;
  readonly #warn: Warn;
  readonly #done: () => void;
  #signal: number;
  #sentToGroup: number | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(family: Family, signal: number, warn: Warn, done: () => void) {
    this.#family = family;
    this.#signal = signal;
    this.#warn = warn;
    this.#done = done;
  }

  kill(): void {
    this.#signal = SIGKILL;
    this.advance();
  }

  advance(): void {
    const children = ownChildren();
    const anyLeft = children ? this.#signalOrphans(children) : this.#signalGroupInstead();
    if (anyLeft) {
      this.#timer ??= setTimeout(() => this.#lookAgain(), LOOK_AGAIN_MS);
    } else {
      clearTimeout(this.#timer);
      this.#done();
    }
  }

  #lookAgain(): void {
    this.#timer = undefined;
    this.#family.requests.forgetSwallowed();
    this.advance();
  }

  #signalOrphans(children: readonly number[]): boolean {
    const { spared, lent, requests } = this.#family;
    for (const pid of children) {
      if (spared.has(pid) || lent.has(pid) || requests.has(pid, this.#signal)) continue;
      if (requests.ask(pid, this.#signal) === 'forbidden') {
        spared.add(pid);
        this.#warn(
          'leftover.forbidden',
          `cannot signal process ${pid}, which belongs to another user. It is left running`,
        );
      }
      signalProcess(pid, SIGCONT);
    }
    return children.some((pid) => !spared.has(pid));
  }

  #signalGroupInstead(): boolean {
    const { group } = this.#family;
    this.#warn(
      'proc.missing',
      "without this PID namespace's /proc, only leftovers in the run's process group are ended",
    );
    if (this.#sentToGroup !== this.#signal) for (const signal of [this.#signal, SIGCONT]) signalGroup(group, signal);
    this.#sentToGroup = this.#signal;
    return signalGroup(group, 0) === 'sent';
  }
}
