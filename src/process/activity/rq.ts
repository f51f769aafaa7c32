// RQ's worker forks a child for each job, which makes a process group of its own. The worker that holds the
// scheduler's lock has another child for that, which stays in the worker's group.
import { uptime } from 'node:os';
import type { ActivitySample } from '../../core/protocol.ts';
import { entryOf } from '../../system/proc.ts';

const WORKER_NAME = /^(rq|python|pypy)/;
const MS_PER_TICK = 10;

/** `pids` has each process before its children. */
export function sampleRq(pids: readonly number[]): ActivitySample {
  const processes = pids.flatMap((pid) => entryOf(pid) ?? []);
  const worker = processes.find(({ name }) => WORKER_NAME.test(name));
  if (!worker) return { busy: null };
  const children = processes.filter(({ parent }) => parent === worker.pid);
  const runsScheduler = children.some(({ group, isZombie }) => group === worker.group && !isZombie);
  const job = children.find(({ group }) => group !== worker.group);
  if (!job) return { busy: false, runsScheduler };
  return { busy: true, forMs: Math.max(0, uptime() * 1000 - job.startedAtTicks * MS_PER_TICK), runsScheduler };
}
