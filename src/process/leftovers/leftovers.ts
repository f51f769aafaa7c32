// What one instance's runs have left behind: tells those of the latest run from those that linger from earlier ones.
import type { LeftBy, LeftoversEvent, Terms } from '../../core/protocol.ts';
import { entryOf, withDescendants } from '../../system/proc.ts';
import type { Family } from '../family.ts';
import type { ChildExit } from '../parent.ts';
import { SentSignals } from '../stop/sent-signals.ts';
import { type Orphans, Sweep } from './sweep.ts';

export interface LeftoversSetup {
  readonly family: Family;
  readonly isHook: (pid: number) => boolean;
  /** No run and no hook has started since the last was cleared. */
  readonly isIdle: () => boolean;
  readonly tell: (event: LeftoversEvent) => void;
}

export interface Clearing {
  readonly of: LeftBy;
  readonly signal: number;
  readonly terms: Terms;
  /** What --before-run had left when the command started. */
  readonly fromHook: readonly number[];
  readonly done: (hadLeftovers: boolean) => void;
}

/** A lingering run's share of our children. Orphans that come later are known by their process group. */
interface Claim {
  readonly run: number;
  readonly pids: Set<number>;
  readonly groups: Set<number>;
}

export class Leftovers {
  readonly #setup: LeftoversSetup;
  /** The oldest first. */
  readonly #lingering = new Map<Sweep, Claim>();
  #latest: Sweep | null = null;
  #onNoneLingers: (() => void) | null = null;

  constructor(setup: LeftoversSetup) {
    this.#setup = setup;
  }

  get isClearing(): boolean {
    return this.#latest !== null;
  }

  clear({ of, signal, terms, fromHook, done }: Clearing, kills: boolean): void {
    const { family, tell } = this.#setup;
    let hadLeftovers = false;
    const sweep: Sweep = new Sweep({
      family,
      signal,
      terms,
      orphans: () => this.#orphansOf(sweep),
      fromHook,
      onSignalled: (signalled) => {
        hadLeftovers = true;
        tell({ type: 'leftoversSignalled', of, ...signalled });
      },
      onLinger: (areSpared) => {
        this.#letLinger(sweep, of, areSpared);
        done(hadLeftovers);
      },
      onGone: () => {
        if (this.#lingering.delete(sweep)) return this.#onLingeringEnded(of);
        if (this.#latest !== sweep) return;
        this.#latest = null;
        done(hadLeftovers);
      },
    });
    this.#latest = sweep;
    if (kills) sweep.kill();
    else sweep.advance();
  }

  kill(): void {
    this.#latest?.kill();
  }

  endLingering(run: number, signal: number | null, killAfterMs: number | null): void {
    for (const [sweep, claim] of this.#lingering) if (claim.run === run) sweep.end(signal, killAfterMs);
  }

  isLingering(pid: number): boolean {
    return this.#claimTo(pid) !== undefined;
  }

  /** Calls back at once if none does. */
  whenNoneLingers(callback: () => void): void {
    if (this.#lingering.size === 0) callback();
    else this.#onNoneLingers = callback;
  }

  onExits(exits: readonly ChildExit[]): void {
    for (const { pid } of exits) this.#latest?.forget(pid);
    for (const [sweep, { pids }] of this.#lingering) {
      for (const { pid } of exits) sweep.forget(pid);
      if (exits.filter(({ pid }) => pids.delete(pid)).length > 0 || pids.size === 0) sweep.advance();
    }
    this.#latest?.advance();
  }

  #letLinger(sweep: Sweep, of: LeftBy, areSpared: boolean): void {
    const { family, tell } = this.#setup;
    const pids = this.#orphansOf(sweep)?.pids ?? [];
    const entries = withDescendants(pids).flatMap((pid) => entryOf(pid) ?? []);
    const groups = new Set([sweep.group, ...entries.map(({ group }) => group)]);
    this.#lingering.set(sweep, { run: of.run, pids: new Set(pids), groups });
    this.#latest = null;
    family.sent = new SentSignals();
    const processes = entries.filter(({ pid }) => pids.includes(pid)).map(({ pid, name }) => ({ pid, name }));
    tell({ type: 'lingering', of, areSpared, processes });
  }

  #onLingeringEnded(of: LeftBy): void {
    if (this.#lingering.size === 0) this.#onNoneLingers?.();
    this.#setup.tell({ type: 'lingeringEnded', of });
  }

  #claimTo(pid: number): Claim | undefined {
    if (this.#lingering.size === 0) return undefined;
    const { family, isHook, isIdle } = this.#setup;
    for (const claim of this.#lingering.values()) if (claim.pids.has(pid)) return claim;
    const group = entryOf(pid)?.group;
    // A group that has died out may have its number used again.
    if (group === undefined || (!isIdle() && (group === family.group || isHook(group)))) return undefined;
    const claims = [...this.#lingering.values()];
    // A daemon may leave its group only now. While nothing else runs, it can be nobody else's.
    const claim = claims.findLast(({ groups }) => groups.has(group)) ?? (isIdle() ? claims.at(-1) : undefined);
    claim?.pids.add(pid);
    claim?.groups.add(group);
    return claim;
  }

  #orphansOf(sweep: Sweep): Orphans | undefined {
    const { family, isHook, isIdle } = this.#setup;
    const { parent, spared } = family;
    const children = parent.children();
    if (!children) return undefined;
    const claim = this.#lingering.get(sweep);
    const listed = children.filter((pid) => !spared.has(pid) && !isHook(pid) && this.#claimTo(pid) === claim);
    // The list can miss a child while a keeper is reaping another.
    const isMissing = children.length === 0 && parent.hasChildren();
    if (!claim) return { pids: listed, isUnsettled: isMissing || children.some(isHook) };
    // Once their keeper has been killed, they may be on nobody's list, and their exits may go unreported.
    for (const pid of claim.pids) if (!children.includes(pid) && !entryOf(pid)) claim.pids.delete(pid);
    const unlisted = [...claim.pids].filter((pid) => !children.includes(pid));
    const pids = [...listed, ...unlisted.filter((pid) => !spared.has(pid))];
    return { pids, isUnsettled: (isMissing && isIdle()) || unlisted.length > 0 };
  }
}
