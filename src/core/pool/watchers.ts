// Backlogs, schedules and each program's Redis: tells the runtime which to watch, and takes what they deliver.
import { runsAlike } from '../../config/plan/difference.ts';
import type { Program } from '../../config/plan/plan.ts';
import { redisUrlOf } from '../../config/plan/servers.ts';
import { withReading } from '../backlog/demand.ts';
import type { PoolEvent } from '../protocol.ts';
import { withBusyRuns } from './activity.ts';
import { type Desired, hasBacklog } from './desired.ts';
import { isRedisDown, knownRedisOf } from './redis.ts';
import { onDue } from './scheduled-runs.ts';
import type { Pool } from './state.ts';
import type { PoolTransition } from './transition.ts';

type WatcherEvent = PoolEvent & { readonly type: 'backlogRead' | 'redisSeen' | 'due' | 'missed' | 'nextDue' };

function programIn(all: Pool['desired'], name: string): Program | null {
  const desired = all.get(name);
  return desired && !desired.isRemoved ? desired.program : null;
}

export function updateWatchers(pool: PoolTransition, before: Pool['desired'], after: Pool['desired']): void {
  for (const name of new Set([...before.keys(), ...after.keys()])) {
    const [was, is] = [programIn(before, name), programIn(after, name)];
    const [read, toRead] = [was && hasBacklog(was) ? was : null, is && hasBacklog(is) ? is : null];
    if (read && toRead ? !runsAlike(read, toRead) : read !== toRead)
      pool.emit({ type: 'watch', source: 'backlog', name, program: toRead });
    const [linked, toLink] = [was && redisUrlOf(was), is && redisUrlOf(is)];
    if (linked !== toLink) pool.emit({ type: 'watch', source: 'redis', name, program: toLink ? is : null });
    // An unchanged schedule keeps its clock, which remembers the times that have run.
    const [timed, toTime] = [was?.settings.schedule, is?.settings.schedule];
    if (timed?.expression !== toTime?.expression || timed?.zone !== toTime?.zone)
      pool.emit({ type: 'watch', source: 'schedule', name, program: toTime ? is : null });
  }
}

function withBacklog({ state, at }: PoolTransition, desired: Desired, reading: number | null): Desired {
  const { demand, program, count } = desired;
  const jobs = reading === null ? null : withBusyRuns(state, program, reading);
  const range = program.range ?? { min: count, max: count };
  return { ...desired, demand: demand && withReading(demand, jobs, at.now, { range, settings: program.settings }) };
}

function onRedisSeen(
  pool: PoolTransition,
  desired: Desired,
  { program, url, isUp }: PoolEvent & { readonly type: 'redisSeen' },
): void {
  const known = knownRedisOf(desired);
  if (url !== redisUrlOf(desired.program) || (!known && !isUp)) return;
  if (known && isUp === isRedisDown(desired))
    pool.notice({ event: isUp ? 'redis.up' : 'redis.down', program, redis: known.name });
  pool.desire({ ...desired, seenRedis: { url, isUp } });
}

export function onWatcherEvent(pool: PoolTransition, event: WatcherEvent): void {
  const { program } = event;
  const desired = pool.state.desired.get(program);
  if (!desired || desired.isRemoved || pool.state.stop) return;
  switch (event.type) {
    case 'backlogRead':
      return pool.desire(withBacklog(pool, desired, event.jobs));
    case 'redisSeen':
      return onRedisSeen(pool, desired, event);
    case 'nextDue':
      return pool.desire({ ...desired, nextDue: event.wall });
    case 'due':
      return desired.program.settings.schedule ? onDue(pool, program) : undefined;
    case 'missed':
      if (desired.mode === 'run')
        pool.notice({ event: 'schedule.skipped', program, count: event.count, why: 'missed' });
  }
}
