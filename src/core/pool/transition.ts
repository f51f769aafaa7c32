import type { Plan } from '../../config/plan/plan.ts';
import type { WaitServer } from '../../config/values/wait-target.ts';
import type { Block, Instance } from '../instance/instance.ts';
import { type InstanceName, printName, type RunRecord, type Streak, withOutcome, withRun } from '../instance/state.ts';
import { type PoolView, Transition } from '../instance/transition.ts';
import type { Notice } from '../notices.ts';
import type { Effect, Moment, PoolTimerName } from '../protocol.ts';
import { blockOf } from './blocks.ts';
import type { Desired } from './desired.ts';
import { knownRedisOf } from './redis.ts';
import { hasRoomToLinger } from './lingering-runs.ts';
import { isSpared } from './sparing.ts';
import { type Command, currentOf, desiredOf, type Pool } from './state.ts';

/** A scheduled run that a later one overlaps has ended. */
function shareOutcome({ streak, streakEnds, lastCode, trial, isOnProbation }: Instance, heir: Instance): void {
  Object.assign(heir, { streak, streakEnds, lastCode });
  if (trial.generation !== heir.trial.generation || trial.afterRun !== heir.trial.afterRun) return;
  const lastedMs = Math.max(trial.lastedMs, heir.trial.lastedMs);
  heir.trial = { ...trial, lastedMs, hasFailed: trial.hasFailed || heir.trial.hasFailed };
  heir.isOnProbation &&= isOnProbation;
}

/** The handling of one event. It works on a copy of the state, which makes `step` pure. */
export class PoolTransition implements PoolView {
  readonly at: Moment;
  readonly isPool: boolean;
  readonly state: Pool;
  readonly effects: Effect[] = [];
  /** The slots that have finished during this event, and that the pool has yet to act on. */
  readonly justFinished: number[] = [];
  /** Rises with each call that may change the state, which tells `reconcile` to look again. */
  revision = 0;
  /** The earliest moment at which time alone could change what `reconcile` does. */
  wakeUpAt = Infinity;
  readonly #instances: (Instance | null)[];
  readonly #changing = new Map<number, Transition>();
  // Each map is copied at most once an event.
  #slots: Map<string, readonly number[]> | null = null;
  #desired: Map<string, Desired> | null = null;

  constructor(state: Readonly<Pool>, at: Moment) {
    this.at = at;
    this.isPool = state.plan.isPool;
    this.#instances = state.instances.slice();
    this.state = { ...state, instances: this.#instances };
  }

  get plan(): Plan {
    return this.state.plan;
  }

  get stopSignal(): number | null {
    return this.state.stop?.signal ?? null;
  }

  get lastRunNumber(): number {
    return this.state.lastRunNumber;
  }

  desire(desired: Desired): void {
    this.#desired ??= new Map(this.state.desired);
    this.state.desired = this.#desired.set(desired.program.name, desired);
    this.revision++;
  }

  desireOnly(all: readonly Desired[]): void {
    this.state.desired = this.#desired = new Map(all.map((desired) => [desired.program.name, desired]));
    this.revision++;
  }

  setCommands(commands: readonly Command[]): void {
    this.state.commands = commands;
    this.revision++;
  }

  /** The way to change an instance. */
  change(instance: Instance): Transition {
    let transition = this.#changing.get(instance.slot);
    if (!transition) {
      transition = new Transition(instance, this);
      this.#changing.set(instance.slot, transition);
      this.#instances[instance.slot] = transition.state;
    }
    this.revision++;
    return transition;
  }

  /** The new slot is the current one of its name. */
  add(create: (slot: number) => Instance): Transition {
    const free = this.#instances.indexOf(null);
    const transition = this.change(create(free < 0 ? this.#instances.length : free));
    transition.emit({ type: 'open', program: transition.state.program, instance: transition.state.name.instance });
    this.makeCurrent(transition.state);
    return transition;
  }

  makeCurrent(instance: Instance): void {
    this.#setSlots(instance.key, [...this.#otherSlots(instance), instance.slot]);
  }

  remove(instance: Instance): void {
    const { slot, key } = instance;
    this.#setSlots(key, this.#otherSlots(instance));
    this.#instances[slot] = null;
    this.#changing.delete(slot);
    this.emit({ type: 'close', slot });
  }

  #otherSlots({ key, slot }: Instance): readonly number[] {
    return (this.state.slots.get(key) ?? []).filter((other) => other !== slot);
  }

  #setSlots(key: string, slots: readonly number[]): void {
    this.state.slots = this.#slots ??= new Map(this.state.slots);
    if (slots.length > 0) this.#slots.set(key, slots);
    else this.#slots.delete(key);
    this.revision++;
  }

  /** Whether this monotonic time has come. If it has not, `reconcile` will look again then. */
  hasReached(time: number): boolean {
    if (time > this.at.now) this.wakeUpAt = Math.min(this.wakeUpAt, time);
    return time <= this.at.now;
  }

  emit(effect: Effect): void {
    this.effects.push(effect);
  }

  notice(notice: Notice): void {
    this.emit({ type: 'notice', notice, origin: null });
  }

  /** For what may have outlived the instance's slot. */
  noticeOf(name: InstanceName, notice: Notice): void {
    this.emit({ type: 'notice', notice, origin: { slot: this.state.slots.get(printName(name))?.at(-1) ?? -1, name } });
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
    const current = instance.retiredFor && currentOf(state, instance.key);
    if (!current) return;
    // The counts belong to the name, and so to its current slot.
    const heir = this.change(current).state;
    heir.totals = withOutcome(heir.totals, record.outcome);
    if ((heir.lastRun?.run ?? 0) < record.run) heir.lastRun = record;
    if (instance.retiredFor === 'schedule' && instance.program === heir.program) shareOutcome(instance, heir);
  }

  streakOf(instance: Instance): Streak {
    const current = instance.retiredFor === 'schedule' ? currentOf(this.state, instance.key) : undefined;
    return current?.program === instance.program ? current.streak : instance.streak;
  }

  finished({ slot }: Instance): void {
    this.justFinished.push(slot);
  }

  blockOf(instance: Instance): Block | null {
    return blockOf(this.state, instance);
  }

  generationFor(instance: Instance): number {
    const { program, release } = desiredOf(this.state, instance);
    return instance.program === program ? release.generation : instance.trial.generation;
  }

  knownRedisOf(instance: Instance): WaitServer | null {
    return knownRedisOf(desiredOf(this.state, instance));
  }

  isSpared(instance: Instance): boolean {
    return isSpared(this.state, instance, this.at.now);
  }

  hasRoomToLinger({ key }: Instance): boolean {
    return hasRoomToLinger(this.state, key);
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
