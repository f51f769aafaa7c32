// The parent of one instance's processes in a pool. If its keeper is killed, the children become ours, the run goes on,
// and the next spawn starts another keeper.
import { SIGKILL } from '../../config/values/signals.ts';
import { signalProcess } from '../../system/kill.ts';
import { childrenOf } from '../../system/proc.ts';
import type { KeeperLink, Reports } from './keeper-link.ts';
import type { Keepers, Ward } from './keepers.ts';
import type { ChildExit, OnExits, Parent } from '../parent.ts';
import { failureAt, withoutSpareRoom } from '../spawn/spawn-request.ts';

const EPIPE = -32;
// A keeper that cannot work at all must end in a failed start.
const MOST_KEEPERS_FOR_A_REQUEST = 8;

export interface KeeperSetup {
  /** The descriptors that its requests will name. Negative ones are left out. */
  readonly descriptors: () => readonly number[];
  /** The process group of the latest run. */
  readonly group: () => number;
  readonly onExits: OnExits;
  /** Called for each signal that a process sends to the keeper. */
  readonly onSignal?: (signal: number, sender: number, keeper: number) => void;
  /** Whether it may take an orphan whose origin cannot be told. */
  readonly takesStrays: boolean;
}

interface Pending {
  readonly request: Buffer;
  readonly done: (result: number) => void;
  keepersTried: number;
}

export class Keeper implements Parent, Ward {
  readonly spawned = new Set<number>();
  readonly takesStrays: boolean;
  readonly #keepers: Keepers;
  readonly #setup: KeeperSetup;
  readonly #pending: Pending[] = [];
  #link: KeeperLink | null = null;
  #isClosed = false;

  constructor(keepers: Keepers, setup: KeeperSetup) {
    this.#keepers = keepers;
    this.#setup = setup;
    this.takesStrays = setup.takesStrays;
  }

  spawn(request: Buffer, done: (result: number) => void): void {
    this.#ask({ request: withoutSpareRoom(request), done, keepersTried: 0 });
  }

  hasChildren(): boolean {
    return this.#link?.hasChildren === true || this.#pending.length > 0 || this.#keepers.hasAdopted(this);
  }

  children(): readonly number[] | undefined {
    const adopted = this.#keepers.adoptedFrom(this);
    return this.#link ? childrenOf(this.#link.pid)?.concat(adopted) : adopted;
  }

  close(): void {
    this.#keepers.release(this, this.#link?.pid, this.hasChildren() ? (this.children() ?? []) : []);
    this.#link?.close();
    this.#link = null;
    this.#isClosed = true;
  }

  hasGroup(group: number): boolean {
    return this.spawned.has(group) || group === this.#setup.group();
  }

  deliver(exits: readonly ChildExit[]): void {
    for (const { pid } of exits) this.spawned.delete(pid);
    if (!this.#isClosed) this.#setup.onExits(exits);
  }

  onKeeperKilled(reapedWithIt: readonly ChildExit[]): () => void {
    const link = this.#link;
    if (!link) return () => {};
    const { answers, exits, signals, spawned, reaped } = link.lastWords();
    link.close();
    this.#link = null;
    const asked = this.#pending.splice(0);
    const isOurs = (pid: number): boolean =>
      reapedWithIt.some((exit) => exit.pid === pid) || signalProcess(pid, 0) !== 'gone';
    const isUnreported = spawned > 0 && !this.spawned.has(spawned) && !answers.includes(spawned);
    if (answers.length < asked.length && isUnreported && isOurs(spawned)) answers.push(spawned);
    for (const pid of answers) if (pid > 0) this.spawned.add(pid);
    for (const pid of this.spawned) {
      if (exits.some((exit) => exit.pid === pid)) continue;
      if (pid === reaped?.pid) exits.push(reaped);
      else if (isOurs(pid)) this.#keepers.adopt(this, pid);
      else exits.push({ pid, status: SIGKILL });
    }
    return () => {
      for (const [index, pending] of asked.entries()) {
        const answer = answers[index];
        if (answer === undefined) this.#ask(pending);
        else pending.done(answer);
      }
      for (const { signal, sender } of signals) this.#setup.onSignal?.(signal, sender, link.pid);
      this.deliver(exits);
    };
  }

  #ask(pending: Pending): void {
    if (this.#isClosed) return;
    if (++pending.keepersTried > MOST_KEEPERS_FOR_A_REQUEST) return pending.done(failureAt('keeper', EPIPE));
    const link = this.#link ?? this.#keepers.start(this, this.#setup.descriptors(), this.#onReports);
    if (typeof link === 'number') return pending.done(failureAt('keeper', link));
    this.#link = link;
    this.#pending.push(pending);
    link.send(pending.request);
  }

  readonly #onReports = ({ answers, exits, signals }: Reports): void => {
    const keeper = this.#link?.pid ?? 0;
    let hasFailed = false;
    for (const answer of answers) {
      if (answer > 0) this.spawned.add(answer);
      else hasFailed = true;
      this.#pending.shift()?.done(answer);
    }
    for (const { signal, sender } of signals) this.#setup.onSignal?.(signal, sender, keeper);
    if (exits.length > 0 || hasFailed) this.deliver(exits);
  };
}
