import type { Settings } from '../../config/options/options.ts';
import type { WaitServer } from '../../config/values/wait-target.ts';
import type { Notice } from '../notices.ts';
import type { Effect, InstanceEffect, Moment } from '../protocol.ts';
import type { Block, Instance } from './instance.ts';
import type { RunRecord, Streak, TimerName } from './state.ts';

/** All that an instance knows of its pool. */
export interface PoolView {
  readonly at: Moment;
  readonly isPool: boolean;
  /** The signal that the supervisor is stopping for. No run starts after it. */
  readonly stopSignal: number | null;
  readonly lastRunNumber: number;
  emit(effect: Effect): void;
  newId(): number;
  newRunNumber(): number;
  /** True only the first time that it is asked about this key. */
  isFirst(key: string): boolean;
  /** `failureNumber` is as for `withRun`. */
  runEnded(instance: Instance, record: RunRecord, failureNumber: number): void;
  /** The streak that the end of its run goes on with. Scheduled runs that overlap share one. */
  streakOf(instance: Instance): Streak;
  finished(instance: Instance): void;
  blockOf(instance: Instance): Block | null;
  /** The generation that a run of it would have if it started now. */
  generationFor(instance: Instance): number;
  /** Its program's Redis, if that has ever been seen up. */
  knownRedisOf(instance: Instance): WaitServer | null;
  /** Whether it is retried beyond --max-retries, because other instances are doing well. */
  isSpared(instance: Instance): boolean;
  /** Whether the leftovers of one more of its runs may drain beside the next. */
  hasRoomToLinger(instance: Instance): boolean;
}

/** What one event does to one instance. It works on a copy of the state, which makes `step` pure. */
export class Transition {
  readonly pool: PoolView;
  readonly at: Moment;
  readonly state: Instance;

  constructor(state: Readonly<Instance>, pool: PoolView) {
    this.pool = pool;
    this.at = pool.at;
    this.state = { ...state, run: state.run && { ...state.run } };
  }

  get settings(): Settings {
    return this.state.program.settings;
  }

  get stopSignal(): number | null {
    return this.pool.stopSignal;
  }

  get block(): Block | null {
    return this.pool.blockOf(this.state);
  }

  /** The pool wants no further run of it for now. */
  get isHeldBack(): boolean {
    return this.stopSignal !== null || this.block !== null;
  }

  emit(effect: InstanceEffect): void {
    this.pool.emit(Object.assign(effect, { slot: this.state.slot }));
  }

  notice(notice: Notice): void {
    const { slot, name } = this.state;
    this.pool.emit({ type: 'notice', notice, origin: { slot, name } });
  }

  /** Once for each program, however many instances it has. */
  noticeOnce(notice: Notice): void {
    if (this.pool.isFirst(`${notice.event} ${this.state.name.program}`)) this.notice(notice);
  }

  hasTimer(name: TimerName): boolean {
    return this.state.timers[name] !== undefined;
  }

  setTimer(name: TimerName, ms: number): void {
    const id = this.pool.newId();
    this.state.timers = { ...this.state.timers, [name]: id };
    this.emit({ type: 'setTimer', name, id, ms });
  }

  clearTimer(name: TimerName): void {
    if (!this.hasTimer(name)) return;
    this.state.timers = { ...this.state.timers, [name]: undefined };
    this.emit({ type: 'clearTimer', name });
  }
}
