// Whether a run holds a job, and what follows from that for the run itself.
import type { Program } from '../../config/plan/plan.ts';
import type { ActivitySample } from '../protocol.ts';
import { endQuiet, isQuieting } from './end-run.ts';
import type { Run } from './state.ts';
import type { Transition } from './transition.ts';
import { passByJob } from './trial.ts';

/** Its runs show whether they hold a job, so there is something to sample. */
export function showsActivity({ settings, worker }: Program): boolean {
  return settings.busyFile !== null || Boolean(worker?.activity);
}

export function recordActivity(transition: Transition, run: Run, sample: ActivitySample): void {
  const { now } = transition.at;
  const { busy, forMs, runsScheduler = false } = sample;
  const before = run.activity;
  const seenSince = before?.busy === busy ? before.since : now;
  const since = forMs === undefined ? seenSince : Math.max(now - forMs, run.startedAt);
  run.activity = { busy, since, sampledAt: now, runsScheduler };
  if (sample.hasFinishedJob ?? (before?.busy === true && busy === false)) passByJob(transition, run);
  // Until it has confirmed that it is quiet, it may have taken a job that it does not show yet.
  const hasDrained = busy === false && sample.isQuiet === true;
  if (isQuieting(run) && (hasDrained || busy === null || now >= run.quietUntil)) endQuiet(transition);
}
