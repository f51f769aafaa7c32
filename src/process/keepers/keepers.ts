// What all keepers share: their processes, which are our children, and the children that come to us from a killed one.
import { SIGCONT } from '../../config/values/signals.ts';
import type { Warn } from '../../runtime/ports.ts';
import type { Addon } from '../../system/addon.ts';
import { signalProcess } from '../../system/kill.ts';
import { childrenOf, entryOf } from '../../system/proc.ts';
import { KeeperLink, type Reports } from './keeper-link.ts';
import type { ChildExit } from '../parent.ts';

/** Whoever a keeper works for. */
export interface Ward {
  /** The runs and hooks that it has started, and that have not exited. */
  readonly spawned: ReadonlySet<number>;
  readonly takesStrays: boolean;
  /** Whether one of its runs or hooks began this process group. */
  hasGroup(group: number): boolean;
  /** Takes stock, and returns what tells the core. The core must hear nothing until every ward has taken stock. */
  onKeeperKilled(reapedWithIt: readonly ChildExit[]): () => void;
  deliver(exits: readonly ChildExit[]): void;
}

export class Keepers {
  readonly #addon: Addon;
  readonly #path: string;
  readonly #warn: Warn;
  #notes = -1;
  /** By the keeper's pid. Null for one that has been told to exit. */
  readonly #running = new Map<number, Ward | null>();
  /** Those whose keeper was killed, while children of that keeper may be left. */
  readonly #bereft = new Set<Ward>();
  /** Our other children. Each has one ward for good, so that it is signalled once; null if it belongs to none. */
  readonly #adopted = new Map<number, Ward | null>();

  /** `strangers` are children of ours that belong to no instance. */
  constructor(addon: Addon, libraryDirectory: string, warn: Warn, strangers: readonly number[]) {
    this.#addon = addon;
    this.#path = `${libraryDirectory}/keeper-${process.arch}`;
    this.#warn = warn;
    for (const pid of strangers) this.#adopted.set(pid, null);
  }

  /** Returns a negative errno if it fails. */
  start(ward: Ward, descriptors: readonly number[], onReports: (reports: Reports) => void): KeeperLink | number {
    if (this.#notes < 0) this.#notes = this.#addon.openMemoryFile();
    if (this.#notes < 0) return this.#notes;
    const passed = descriptors.filter((fd) => fd >= 0);
    const link = KeeperLink.start({ addon: this.#addon, path: this.#path, notes: this.#notes, passed, onReports });
    if (typeof link !== 'number') this.#running.set(link.pid, ward);
    return link;
  }

  /** The ward is done with its keeper, and what it leaves running belongs to nobody. */
  release(ward: Ward, keeper: number | undefined, leftovers: readonly number[]): void {
    if (keeper !== undefined) this.#running.set(keeper, null);
    for (const pid of leftovers) this.#adopted.set(pid, null);
    this.#bereft.delete(ward);
  }

  /** Whether this child of ours is a keeper, or came from one. */
  has(pid: number): boolean {
    return this.#running.has(pid) || Boolean(this.#adopted.get(pid));
  }

  /** Call it whenever a child of ours may have changed. Returns the exits that concern no keeper. */
  takeExits(exits: readonly ChildExit[]): readonly ChildExit[] {
    this.#continueStopped();
    const tellings = exits.flatMap(({ pid }) => this.#onKeeperExit(pid, exits) ?? []);
    const others = exits.filter(({ pid }) => !this.has(pid));
    for (const ward of this.#bereft) {
      const own = exits.filter(({ pid }) => this.#adopted.get(pid) === ward);
      tellings.push(() => ward.deliver(own));
    }
    for (const { pid } of exits) {
      this.#running.delete(pid);
      this.#adopted.delete(pid);
    }
    for (const tell of tellings) tell();
    return others;
  }

  adopt(ward: Ward, pid: number): void {
    this.#adopted.set(pid, ward);
  }

  hasAdopted(ward: Ward): boolean {
    return this.adoptedFrom(ward).length > 0 || this.#bereft.has(ward);
  }

  adoptedFrom(ward: Ward): readonly number[] {
    if (!this.#bereft.has(ward)) return [];
    const isSettled = this.#placeStrays(ward);
    const adopted = [...this.#adopted].flatMap(([pid, owner]) => (owner === ward ? [pid] : []));
    if (adopted.length === 0 && isSettled) this.#bereft.delete(ward);
    return adopted;
  }

  #onKeeperExit(pid: number, exits: readonly ChildExit[]): (() => void) | undefined {
    const ward = this.#running.get(pid);
    if (!ward) return undefined;
    const what = `a keeper (process ${pid}) was killed`;
    this.#warn('keeper.killed', `${what}. Its run goes on, and the next one gets a new keeper`);
    this.#bereft.add(ward);
    return ward.onKeeperKilled(exits);
  }

  /** A stopped keeper reports no exit, and so would outlast every deadline. */
  #continueStopped(): void {
    if (this.#addon.hasStoppedChild() === 0) return;
    for (const pid of this.#running.keys()) if (this.#addon.stoppedBy(pid) !== 0) signalProcess(pid, SIGCONT);
  }

  /**
   * Finds a ward for each child that has none, by its process group. One that has left its group could be any bereft
   * ward's, so it goes to the last whose run ends. False if that must wait until a dead child has been reaped.
   */
  #placeStrays(asking: Ward): boolean {
    const strays = childrenOf(process.pid)?.filter((pid) => !this.#running.has(pid) && !this.#adopted.has(pid)) ?? [];
    if (strays.length === 0) return true;
    // The dead child may be another keeper, whose run is among these.
    if (this.#addon.peekChild() > 0) return false;
    const wards = [...this.#bereft];
    const isAtWork = (ward: Ward): boolean => [...ward.spawned].some((pid) => this.#adopted.has(pid));
    const isLast = asking.takesStrays && !wards.some((ward) => ward !== asking && ward.takesStrays && isAtWork(ward));
    for (const pid of strays) {
      const group = entryOf(pid)?.group;
      const owner = group === undefined ? undefined : wards.find((ward) => ward.hasGroup(group));
      if (owner ?? isLast) this.#adopted.set(pid, owner ?? asking);
    }
    return true;
  }
}
