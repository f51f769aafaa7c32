// Ends what a run left behind. Only the children of the instance's parent are signalled; their descendants become its
// children in turn. A `kubectl exec` is nobody's child here, and is never touched.
import { SIGCONT, SIGKILL, SIGTERM } from '../../config/values/signals.ts';
import { signalGroup } from '../../system/kill.ts';
import { dispositionsOf, entryOf } from '../../system/proc.ts';
import type { Family } from '../family.ts';
import { inspectToWorkers } from '../inspect.ts';
import type { Hooks } from '../spawn/hooks.ts';
import { askToEnd } from '../stop/deliver.ts';
import { PipeReaders } from '../stop/pipe-readers.ts';
import { LOOK_AGAIN_MS } from '../stop/sent-signals.ts';

export class Sweep {
  readonly #family: Family;
  readonly #hooks: Hooks;
  readonly #done: (hadLeftovers: boolean) => void;
  readonly #readers: PipeReaders;
  #signal: number;
  #sentToGroup: number | undefined;
  #hadLeftovers = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(family: Family, signal: number, hooks: Hooks, done: (hadLeftovers: boolean) => void) {
    this.#family = family;
    this.#signal = signal;
    this.#hooks = hooks;
    this.#done = done;
    this.#readers = new PipeReaders(family);
  }

  kill(): void {
    this.#signal = SIGKILL;
    this.advance();
  }

  advance(): void {
    const children = this.#family.parent.children();
    const anyLeft = children ? this.#signalOrphans(children) : this.#signalGroupInstead();
    if (anyLeft) {
      this.#timer ??= setTimeout(() => this.#lookAgain(), LOOK_AGAIN_MS);
    } else {
      clearTimeout(this.#timer);
      this.#done(this.#hadLeftovers);
    }
  }

  #lookAgain(): void {
    this.#timer = undefined;
    this.#family.sent.forgetSwallowed();
    this.advance();
  }

  /** A shell starts its background jobs with SIGINT and SIGQUIT ignored. */
  #signalFor(pid: number): number {
    const signal = this.#signal;
    return signal !== SIGTERM && signal !== SIGKILL && dispositionsOf(pid).ignores.includes(signal) ? SIGTERM : signal;
  }

  #signalOrphans(children: readonly number[]): boolean {
    const { parent, spared, sent, warn } = this.#family;
    const orphans = children.filter((pid) => !spared.has(pid) && !this.#hooks.has(pid));
    const unasked = orphans.filter((pid) => !sent.has(pid, this.#signalFor(pid)));
    const reading =
      this.#signal === SIGKILL || unasked.length === 0 ? null : this.#readers.stillReading(unasked, orphans);
    for (const pid of unasked) {
      if (reading?.has(pid)) continue;
      const entry = entryOf(pid);
      this.#hadLeftovers ||= entry?.isZombie === false;
      const processes = this.#signal === SIGKILL ? [] : inspectToWorkers(pid);
      if (askToEnd(sent, pid, processes, this.#signal) === 'forbidden') {
        spared.add(pid);
        warn('leftover.forbidden', `cannot signal process ${pid}, which belongs to another user. It is left running`);
      }
    }
    // The list can miss a child while a keeper is reaping another.
    return children.length === 0 ? parent.hasChildren() : children.some((pid) => !spared.has(pid));
  }

  #signalGroupInstead(): boolean {
    const { group, warn } = this.#family;
    warn('proc.missing', "without this PID namespace's /proc, only leftovers in the run's process group are ended");
    if (this.#sentToGroup !== this.#signal) for (const signal of [this.#signal, SIGCONT]) signalGroup(group, signal);
    this.#sentToGroup = this.#signal;
    return signalGroup(group, 0) === 'sent';
  }
}
