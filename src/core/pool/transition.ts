import type { Plan } from '../../config/plan/plan.ts';
import type { Instance } from '../instance/instance.ts';
import { provingAfterFailure } from '../instance/readiness.ts';
import { isHang, type RunRecord, withOutcome, withRun } from '../instance/state.ts';
import { type PoolView, Transition } from '../instance/transition.ts';
import type { Notice } from '../notices.ts';
import type { Effect, Moment, PoolTimerName } from '../protocol.ts';
import { hasQuorum } from './readiness.ts';
import type { Pool } from './state.ts';
import type { Wanted } from './wanted.ts';

/** The handling of one event. It works on a copy of the state, which makes `step` pure. */
export class PoolTransition implements PoolView {
  readonly at: Moment;
  readonly isPool: boolean;
  /** The event is one instance's, and so leaves alone all that are not changed for it. */
  readonly isForInstance: boolean;
  readonly state: Pool;
  readonly effects: Effect[] = [];
  /** The slots that have finished during this event, and that the pool has yet to act on. */
  readonly justFinished: number[] = [];
  /** The slots may differ from what is wanted. */
  isOutOfDate = false;
  /** Something has changed that an earlier part of `reconcile` must see. */
  isUnsettled = false;
  /** The copy of `state.slots` that this event changes. */
  #slots: Map<string, number> | null = null;
  readonly #changedKeys = new Set<string>();
  readonly #instances: (Instance | null)[];
  readonly #changing = new Map<number, Transition>();

  constructor(state: Readonly<Pool>, at: Moment, isForInstance: boolean) {
    this.isForInstance = isForInstance;
    this.at = at;
    this.isPool = state.plan.isPool;
    this.#instances = state.instances.slice();
    this.state = { ...state, instances: this.#instances };
  }

  get plan(): Plan {
    return this.state.plan;
  }

  want(wanted: Wanted): void {
    this.state.wanted = new Map(this.state.wanted).set(wanted.program.name, wanted);
  }

  /** The instance of this name, and of an overlap the new half. */
  find(key: string): Instance | undefined {
    const found = this.#instances[this.state.slots.get(key) ?? -1];
    return (found?.replacedBy ? this.#instances[found.replacedBy.slot] : found) ?? undefined;
  }

  /** Whether this event can have changed anything about the instance of this name. */
  mayHaveChanged(key: string): boolean {
    return !this.isForInstance || this.#changedKeys.has(key);
  }

  /** The way to change an instance. */
  change(instance: Instance): Transition {
    let transition = this.#changing.get(instance.slot);
    if (!transition) {
      transition = new Transition(instance, this);
      this.#changedKeys.add(instance.key);
      this.#changing.set(instance.slot, transition);
      this.#instances[instance.slot] = transition.state;
    }
    return transition;
  }

  add(create: (slot: number) => Instance): Transition {
    const free = this.#instances.indexOf(null);
    const transition = this.change(create(free < 0 ? this.#instances.length : free));
    transition.emit({ type: 'open', program: transition.state.program, instance: transition.state.name.instance });
    this.#ownSlots().set(transition.state.key, transition.state.slot);
    return transition;
  }

  remove({ slot, key, replacedBy }: Instance): void {
    this.#changedKeys.add(key);
    if (replacedBy) this.#ownSlots().set(key, replacedBy.slot);
    else this.#ownSlots().delete(key);
    this.#instances[slot] = null;
    this.#changing.delete(slot);
    this.emit({ type: 'close', slot });
  }

  #ownSlots(): Map<string, number> {
    this.#slots ??= new Map(this.state.slots);
    this.state.slots = this.#slots;
    return this.#slots;
  }

  emit(effect: Effect): void {
    this.effects.push(effect);
  }

  notice(notice: Notice): void {
    this.emit({ type: 'notice', notice, origin: null });
  }

  newId(): number {
    return this.state.nextId++;
  }

  newRunNumber(): number {
    return ++this.state.lastRunNumber;
  }

  isFirst(key: string): boolean {
    if (this.state.warned.includes(key)) return false;
    this.state.warned = [...this.state.warned, key];
    return true;
  }

  runEnded(instance: Instance, record: RunRecord, failureNumber: number): void {
    const { state } = this;
    state.totals = withOutcome(state.totals, record.outcome);
    state.history = withRun(state.history, record, failureNumber);
    const wanted = state.wanted.get(instance.name.program);
    const isLater = record.run > (wanted?.releaseFailedAt ?? Infinity) && instance.program === wanted?.program;
    const hasWorked =
      record.outcome === 'clean' ||
      (!isHang(record.cause) && record.durationMs >= provingAfterFailure(instance.program.settings));
    if (wanted && isLater && hasWorked) this.want({ ...wanted, releaseFailedAt: null });
    const successor = instance.replacedBy && state.instances[instance.replacedBy.slot];
    if (!successor) return;
    const replacement = this.change(successor).state;
    replacement.totals = withOutcome(replacement.totals, record.outcome);
    if ((replacement.lastRun?.run ?? 0) < record.run) replacement.lastRun = record;
  }

  finished({ slot }: Instance): void {
    this.justFinished.push(slot);
    this.isUnsettled = true;
  }

  hasQuorum(instance: Instance): boolean {
    return hasQuorum(this.state, instance, this.at.now);
  }

  /** `at` is monotonic, and Infinity clears the timer. */
  setTimerAt(name: PoolTimerName, at: number): void {
    const { timers } = this.state;
    if ((timers[name]?.at ?? Infinity) === at) return;
    const id = this.newId();
    this.state.timers = { ...timers, [name]: at === Infinity ? undefined : { id, at } };
    if (at === Infinity) this.emit({ type: 'clearPoolTimer', name });
    else this.emit({ type: 'setPoolTimer', name, id, ms: Math.max(0, Math.ceil(at - this.at.now)) });
  }
}
