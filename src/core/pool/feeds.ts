// Backlogs and schedules: tells the runtime which to follow, and takes what they deliver.
import { runsAlike } from '../../config/plan/difference.ts';
import type { Program } from '../../config/plan/plan.ts';
import { withReading } from '../backlog/demand.ts';
import { isBusy, resultOf } from '../instance/instance.ts';
import { runNow } from '../instance/intents.ts';
import type { PoolEvent } from '../protocol.ts';
import { countedOf } from './readiness.ts';
import { byProgram, type Pool } from './state.ts';
import type { PoolTransition } from './transition.ts';
import { hasBacklog, type Wanted } from './wanted.ts';

type FeedEvent = PoolEvent & { readonly type: 'backlogRead' | 'due' | 'missed' | 'nextDue' };

const programIn = (all: Pool['wanted'], name: string): Program | null => {
  const wanted = all.get(name);
  return wanted && !wanted.isGone ? wanted.program : null;
};

export function followFeeds(pool: PoolTransition, before: Pool['wanted'], after: Pool['wanted']): void {
  for (const name of new Set([...before.keys(), ...after.keys()])) {
    const [was, is] = [programIn(before, name), programIn(after, name)];
    const [read, toRead] = [was && hasBacklog(was) ? was : null, is && hasBacklog(is) ? is : null];
    if (read && toRead ? !runsAlike(read, toRead) : read !== toRead)
      pool.emit({ type: 'follow', feed: 'backlog', name, program: toRead });
    // A clock that goes on remembers which times have run.
    const [timed, toTime] = [was?.settings.schedule, is?.settings.schedule];
    if (timed?.expression !== toTime?.expression || timed?.zone !== toTime?.zone)
      pool.emit({ type: 'follow', feed: 'schedule', name, program: toTime ? is : null });
  }
}

function onDue(pool: PoolTransition, program: string): void {
  for (const instance of countedOf(byProgram(pool.state).get(program) ?? [])) {
    const transition = pool.change(instance);
    const why = isBusy(instance) ? 'running' : 'waiting';
    if (resultOf(instance) || (!instance.awaitsDependency && runNow(transition))) continue;
    transition.notice({ event: 'schedule.skipped', program, count: 1, why });
  }
}

function withBacklog(wanted: Wanted, jobs: number | null, now: number): Wanted {
  const { demand, program, count } = wanted;
  const range = program.range ?? { min: count, max: count };
  return { ...wanted, demand: demand && withReading(demand, jobs, now, { range, settings: program.settings }) };
}

export function onFeedEvent(pool: PoolTransition, event: FeedEvent): void {
  const { program } = event;
  const wanted = pool.state.wanted.get(program);
  if (!wanted || wanted.isGone || pool.state.stop) return;
  switch (event.type) {
    case 'backlogRead':
      return pool.want(withBacklog(wanted, event.jobs, pool.at.now));
    case 'nextDue':
      return pool.want({ ...wanted, nextDue: event.wall });
    case 'due':
      return wanted.program.settings.schedule ? onDue(pool, program) : undefined;
    case 'missed':
      if (wanted.wish === 'run') pool.notice({ event: 'schedule.skipped', program, count: event.count, why: 'missed' });
  }
}
