// Starts and ends the watches on backlogs, schedules and servers that the core asks for. Each kind is loaded at its first use.
import type * as Backlog from '../backlog/watch.lazy.ts';
import type { Program } from '../config/plan/plan.ts';
import { redisOf, redisUrlOf } from '../config/plan/servers.ts';
import type * as WatchRedis from '../process/watch-redis.lazy.ts';
import { needsEveryReading, slotsToSample } from '../core/pool/activity.ts';
import { type LogLine, line } from '../report/log-lines.ts';
import type { Loop, World } from '../runtime/loop.ts';
import type { Processes } from '../runtime/ports.ts';
import type * as Clock from '../schedule/clock.lazy.ts';
import type { Launch } from '../system/launch.ts';

interface Setup {
  readonly launch: Launch;
  readonly processes: Processes;
  readonly log: (line: LogLine) => void;
  readonly loop: () => Pick<Loop, 'state' | 'send' | 'sampleActivity'>;
}

interface Watch {
  stop(): void;
}

function watchBacklog(program: Program, { launch, processes, log, loop }: Setup): Watch {
  const { name } = program;
  return (require('../backlog/watch.lazy.ts') as typeof Backlog).watchBacklog(program, {
    environment: launch.environment,
    runShell: (script, listener) => processes.runShell(program, script, listener),
    deliver(jobs) {
      // The busy runs are part of the backlog, so they are counted at the same moment.
      loop().sampleActivity(slotsToSample(loop().state, (instance) => instance.name.program === name));
      loop().send({ type: 'backlogRead', program: name, jobs });
    },
    needsEveryReading: () => needsEveryReading(loop().state, name),
    log: (level, event, message) => log(line(level, event, `${name}: ${message}`, { program: name })),
  });
}

function watchSchedule({ name: program, settings: { schedule } }: Program, { loop }: Setup): Watch | null {
  const { send } = loop();
  return (
    schedule &&
    (require('../schedule/clock.lazy.ts') as typeof Clock).watchSchedule(schedule, {
      onDue: () => send({ type: 'due', program }),
      onMissed: (count) => send({ type: 'missed', program, count }),
      onNext: (wall) => send({ type: 'nextDue', program, wall }),
    })
  );
}

function watchRedis(program: Program, { launch, loop }: Setup): Watch | null {
  const [url, server] = [redisUrlOf(program), redisOf(program)];
  if (!url || !server) return null;
  const deliver = (isUp: boolean): void => loop().send({ type: 'redisSeen', program: program.name, url, isUp });
  return (require('../process/watch-redis.lazy.ts') as typeof WatchRedis).watchRedis(
    server,
    launch.environment,
    deliver,
  );
}

const WATCHERS = { backlog: watchBacklog, schedule: watchSchedule, redis: watchRedis };

export function watcherKeeper(setup: Setup): World['watch'] {
  const watches = new Map<string, Watch>();
  return ({ source, name, program }) => {
    const key = `${source} ${name}`;
    watches.get(key)?.stop();
    watches.delete(key);
    const watch = program && WATCHERS[source](program, setup);
    if (watch) watches.set(key, watch);
  };
}
