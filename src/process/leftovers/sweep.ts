// Sees out what one run has left behind, on the core's terms. Only the children of the instance's parent are signalled;
// their descendants become its children in turn. A `kubectl exec` is nobody's child here, and is never touched.
import { SIGCONT, SIGKILL, SIGTERM } from '../../config/values/signals.ts';
import { receiversOf, signalFor } from '../../core/instance/wrappers.ts';
import type { NamedProcess } from '../../core/notices.ts';
import type { SignalledLeftovers, Terms } from '../../core/protocol.ts';
import { monotonicNow } from '../../runtime/clock.ts';
import { signalGroup } from '../../system/kill.ts';
import { dispositionsOf, entryOf } from '../../system/proc.ts';
import type { Family } from '../family.ts';
import { inspectToWorkers } from '../inspect.ts';
import { askToEnd } from '../stop/deliver.ts';
import { PipeReaders } from '../stop/pipe-readers.ts';
import { LOOK_AGAIN_MS, type SentSignals } from '../stop/sent-signals.ts';

const LINGERING_LOOK_AGAIN_MS = 1000;

export interface Orphans {
  readonly pids: readonly number[];
  /** There may be more, or a hook has yet to be reaped. */
  readonly isUnsettled: boolean;
}

export interface SweepSetup {
  readonly family: Family;
  readonly signal: number;
  readonly terms: Terms;
  /** Undefined without /proc. */
  readonly orphans: () => Orphans | undefined;
  /** What --before-run has left, which is never spared. */
  readonly fromHook: readonly number[];
  readonly onSignalled: (signalled: SignalledLeftovers) => void;
  readonly onLinger: (areSpared: boolean) => void;
  readonly onGone: () => void;
}

/** The most pressing that can be said of any of them. `going` ones will be gone in a moment. */
type Standing = 'going' | 'asked' | 'spared' | 'gone';

export class Sweep {
  /** The run's process group. */
  readonly group: number;
  readonly sent: SentSignals;
  readonly #setup: SweepSetup;
  readonly #readers: PipeReaders;
  readonly #since = monotonicNow();
  /** By pid, the last signal that has been told. */
  readonly #told = new Map<number, number>();
  #signal: number;
  #spares: Terms['spares'];
  #killAt: number;
  #isOverdue = false;
  #isLingering = false;
  #sentToGroup: number | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(setup: SweepSetup) {
    const { family, signal, terms } = setup;
    this.#setup = setup;
    this.group = family.group;
    this.sent = family.sent;
    this.#readers = new PipeReaders(family);
    this.#signal = signal;
    this.#spares = terms.spares;
    this.#killAt = this.#after(terms.killAfterMs);
  }

  /** Kills those that the run waits for. */
  kill(): void {
    this.#signal = SIGKILL;
    if (this.#setup.terms.sparedLingerAfterMs === null) this.#spares = 'none';
    this.advance();
  }

  /** For lingering ones. A null signal leaves them to end by themselves. */
  end(signal: number | null, killAfterMs: number | null): void {
    if (signal !== null) [this.#signal, this.#spares] = [signal, 'none'];
    this.#killAt = Math.min(this.#killAt, monotonicNow() + (killAfterMs ?? Infinity));
    clearTimeout(this.#timer);
    this.#lookAgain();
  }

  forget(pid: number): void {
    this.sent.forget(pid);
    this.#told.delete(pid);
  }

  advance(): void {
    const { terms, onGone, onLinger } = this.#setup;
    const now = monotonicNow();
    if (this.#isLingering && now >= this.#killAt)
      [this.#signal, this.#spares, this.#isOverdue] = [SIGKILL, 'none', true];
    const orphans = this.#setup.orphans();
    const standing = orphans ? this.#signalOrphans(orphans) : this.#signalGroupInstead();
    if (standing === 'gone') {
      clearTimeout(this.#timer);
      return onGone();
    }
    const lingersAt = this.#after(standing === 'spared' ? terms.sparedLingerAfterMs : terms.askedLingerAfterMs);
    const beginsToLinger = !this.#isLingering && standing !== 'going' && now >= lingersAt;
    this.#isLingering ||= beginsToLinger;
    // Spared ones cost nothing while they run, since we hear of their exits.
    if (!this.#isLingering || standing !== 'spared' || !orphans || this.#killAt < Infinity) {
      const isAtLeisure = this.#isLingering && standing !== 'going' && now + LINGERING_LOOK_AGAIN_MS < this.#killAt;
      this.#timer ??= setTimeout(() => this.#lookAgain(), isAtLeisure ? LINGERING_LOOK_AGAIN_MS : LOOK_AGAIN_MS);
    }
    if (beginsToLinger) onLinger(standing === 'spared');
  }

  #after(ms: number | null): number {
    return this.#since + (ms ?? Infinity);
  }

  #lookAgain(): void {
    this.#timer = undefined;
    this.sent.forgetSwallowed();
    this.advance();
  }

  #isSpared(pid: number): boolean {
    if (this.#spares === 'none' || this.#setup.fromHook.includes(pid)) return false;
    return this.#spares === 'all' || entryOf(pid)?.group !== this.group;
  }

  /** A shell starts its background jobs with SIGINT and SIGQUIT ignored. */
  #signalFor(pid: number): number {
    const signal = this.#signal;
    return signal !== SIGTERM && signal !== SIGKILL && dispositionsOf(pid).ignores.includes(signal) ? SIGTERM : signal;
  }

  #hasIgnored(pid: number): boolean {
    const receivers = receiversOf(inspectToWorkers(pid));
    return receivers.length > 0 && receivers.every((each) => this.sent.wasIgnoredBy(each.pid));
  }

  #signalOrphans({ pids, isUnsettled }: Orphans): Standing {
    const { family, terms } = this.#setup;
    const unwanted = pids.filter((pid) => !this.#isSpared(pid));
    const unasked = unwanted.filter((pid) => !this.sent.has(pid, this.#signalFor(pid)));
    const reading = this.#signal === SIGKILL || unasked.length === 0 ? null : this.#readers.stillReading(unasked, pids);
    this.#send(
      unasked.filter((pid) => !reading?.has(pid)),
      this.#signal,
      this.#isOverdue,
    );
    if (monotonicNow() >= this.#after(terms.killIgnoringAfterMs))
      this.#send(
        unwanted.filter((pid) => this.#hasIgnored(pid)),
        SIGKILL,
        true,
      );
    const asked = unwanted.filter((pid) => !family.spared.has(pid));
    if (isUnsettled || asked.some((pid) => this.sent.has(pid, SIGKILL))) return 'going';
    return asked.length > 0 ? 'asked' : unwanted.length < pids.length ? 'spared' : 'gone';
  }

  #send(pids: readonly number[], signal: number, isOverdue: boolean): void {
    const { spared, warn } = this.#setup.family;
    const bySignal = new Map<number, NamedProcess[]>();
    for (const pid of pids) {
      const entry = entryOf(pid);
      const processes = signal === SIGKILL ? [] : inspectToWorkers(pid);
      if (askToEnd(this.sent, pid, processes, signal) === 'forbidden') {
        spared.add(pid);
        warn('leftover.forbidden', `cannot signal process ${pid}, which belongs to another user. It is left running`);
        continue;
      }
      const [receiver] = receiversOf(processes);
      const sent = receiver ? signalFor(processes, receiver, signal) : signal;
      if (!entry || entry.isZombie || this.#told.get(pid) === signal) continue;
      this.#told.set(pid, signal);
      if (!bySignal.has(sent)) bySignal.set(sent, []);
      bySignal.get(sent)?.push({ pid, name: entry.name });
    }
    for (const [sent, processes] of bySignal) this.#setup.onSignalled({ signal: sent, processes, isOverdue });
  }

  #signalGroupInstead(): Standing {
    const { group } = this;
    const { warn } = this.#setup.family;
    warn('proc.missing', "without this PID namespace's /proc, only leftovers in the run's process group are ended");
    if (signalGroup(group, 0) !== 'sent') return 'gone';
    if (this.#spares === 'all') return 'spared';
    if (this.#sentToGroup !== this.#signal) for (const signal of [this.#signal, SIGCONT]) signalGroup(group, signal);
    this.#sentToGroup = this.#signal;
    return this.#signal === SIGKILL ? 'going' : 'asked';
  }
}
