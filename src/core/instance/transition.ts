import type { Settings } from '../../config/options.ts';
import type { Effect, Moment, Notice } from '../protocol.ts';
import type { State, TimerName } from './state.ts';

/** The handling of one event. It works on a copy of the state, which makes `step` pure. */
export class Transition {
  readonly settings: Settings;
  readonly at: Moment;
  readonly state: State;
  readonly effects: Effect[] = [];

  constructor(settings: Settings, state: Readonly<State>, at: Moment) {
    this.settings = settings;
    this.at = at;
    this.state = { ...state, run: state.run && { ...state.run } };
  }

  emit(effect: Effect): void {
    this.effects.push(effect);
  }

  notice(notice: Notice): void {
    this.emit({ type: 'notice', notice });
  }

  noticeOnce(notice: Notice): void {
    if (this.state.warned.includes(notice.event)) return;
    this.state.warned = [...this.state.warned, notice.event];
    this.notice(notice);
  }

  newId(): number {
    return this.state.nextId++;
  }

  hasTimer(name: TimerName): boolean {
    return this.state.timers[name] !== undefined;
  }

  setTimer(name: TimerName, ms: number): void {
    const id = this.newId();
    this.state.timers = { ...this.state.timers, [name]: id };
    this.emit({ type: 'setTimer', name, id, ms });
  }

  clearTimer(name: TimerName): void {
    if (!this.hasTimer(name)) return;
    this.state.timers = { ...this.state.timers, [name]: undefined };
    this.emit({ type: 'clearTimer', name });
  }
}
