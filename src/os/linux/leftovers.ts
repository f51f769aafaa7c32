// Ends what a run left behind. Only our own unreaped children are signalled, so no pid can have been reused; their
// descendants become our children in turn. A `kubectl exec` is nobody's child here, and is never touched.
import { SIGCONT, SIGKILL } from '../../config/signals.ts';
import type { Warn } from '../../runtime/ports.ts';
import { signalGroup, signalProcess } from '../kill.ts';
import { entryOf, ownChildren } from '../proc.ts';

// The kernel tells us when our child dies, but not when a deeper process dies and leaves us its orphans.
const LOOK_AGAIN_MS = 100;

export interface Family {
  /** Children that no run left: those from before we started, and those that we may not signal. */
  readonly spared: Set<number>;
  /** Children that somebody else signals and reaps. They are only waited for. */
  readonly lent: ReadonlySet<number>;
}

export class Sweep {
  readonly #family: Family;
  readonly #group: number;
  readonly #warn: Warn;
  readonly #done: () => void;
  readonly #signalled = new Set<number>();
  #signal: number;
  #groupSignalled: boolean;
  #timer: NodeJS.Timeout | undefined;

  constructor(family: Family, group: number, signal: number, groupSignalled: boolean, warn: Warn, done: () => void) {
    this.#family = family;
    this.#group = group;
    this.#signal = signal;
    this.#groupSignalled = groupSignalled;
    this.#warn = warn;
    this.#done = done;
  }

  kill(): void {
    this.#signal = SIGKILL;
    this.#groupSignalled = false;
    this.#signalled.clear();
    this.advance();
  }

  reaped(pid: number): void {
    this.#signalled.delete(pid);
  }

  advance(): void {
    clearTimeout(this.#timer);
    const children = ownChildren();
    const anyLeft = children ? this.#signalOrphans(children) : this.#signalGroupInstead();
    if (anyLeft) this.#timer = setTimeout(() => this.advance(), LOOK_AGAIN_MS);
    else this.#done();
  }

  #signalOrphans(children: readonly number[]): boolean {
    const { spared, lent } = this.#family;
    for (const pid of children) {
      if (spared.has(pid) || lent.has(pid) || this.#signalled.has(pid)) continue;
      this.#signalled.add(pid);
      if (this.#groupSignalled && entryOf(pid)?.group === this.#group) continue;
      if (signalProcess(pid, this.#signal) === 'forbidden') {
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
    this.#warn(
      'proc.missing',
      "without this PID namespace's /proc, only leftovers in the run's process group are ended",
    );
    if (!this.#groupSignalled) for (const signal of [this.#signal, SIGCONT]) signalGroup(this.#group, signal);
    this.#groupSignalled = true;
    return signalGroup(this.#group, 0) === 'sent';
  }
}
