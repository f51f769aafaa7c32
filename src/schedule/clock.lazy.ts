// Tells each schedule when it is due. All of them share one timer, so more schedules make no more wake-ups.
import type { Schedule } from '../config/values/schedule.ts';
import { decide, firstPosition, type Position, sleepBefore } from './due.ts';
import { type TimeAfter, timesOf } from './times.ts';

export { nextTimes, printTime } from './times.ts';

/** At one wake-up, the calls come in the order `onDue`, `onMissed`, `onNext`. */
export interface ScheduleListener {
  onDue(): void;
  /** Times went by unseen, and will not be run. */
  onMissed(count: number): void;
  /** Called before `watchSchedule` returns, and whenever the next time changes. */
  onNext(wallMs: number): void;
}

export interface ScheduleWatch {
  stop(): void;
}

interface Watch {
  readonly after: TimeAfter;
  readonly listener: ScheduleListener;
  position: Position;
}

const watches = new Set<Watch>();
let timer: NodeJS.Timeout | undefined;

function look(watch: Watch): void {
  const { after, listener, position } = watch;
  const decision = decide(after, position, Date.now());
  const { isDue, missed, next } = decision;
  watch.position = decision;
  if (isDue) listener.onDue();
  // Any call may stop the watch.
  if (missed > 0 && watches.has(watch)) listener.onMissed(missed);
  if (next !== position.next && watches.has(watch)) listener.onNext(next);
}

function sleep(): void {
  clearTimeout(timer);
  if (watches.size === 0) return;
  const next = Math.min(...Array.from(watches, ({ position }) => position.next));
  timer = setTimeout(wake, sleepBefore(next, Date.now()));
}

function wake(): void {
  for (const watch of watches) look(watch);
  sleep();
}

export function watchSchedule(schedule: Schedule, listener: ScheduleListener): ScheduleWatch {
  const after = timesOf(schedule);
  const watch: Watch = { after, listener, position: firstPosition(after, Date.now()) };
  watches.add(watch);
  sleep();
  listener.onNext(watch.position.next);
  return {
    stop(): void {
      watches.delete(watch);
      sleep();
    },
  };
}
