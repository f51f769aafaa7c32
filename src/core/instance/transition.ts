import type { Settings } from '../../config/options/options.ts';
import type { Notice } from '../notices.ts';
import type { Effect, InstanceEffect, Moment } from '../protocol.ts';
import type { Instance } from './instance.ts';
import type { RunRecord, TimerName } from './state.ts';

/** All that an instance knows of its pool. */
export interface PoolView {
  readonly at: Moment;
  readonly isPool: boolean;
  emit(effect: Effect): void;
  newId(): number;
  newRunNumber(): number;
  /** True only the first time that it is asked about this key. */
  isFirst(key: string): boolean;
  /** `failureNumber` is as for `withRun`. */
  runEnded(instance: Instance, record: RunRecord, failureNumber: number): void;
  finished(instance: Instance): void;
  /** Whether the other instances of its program are enough for --min-ready. */
  hasQuorum(instance: Instance): boolean;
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
