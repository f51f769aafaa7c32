// Finds out whether runs hold a job. Every source is inside the container, so another pod's worker cannot be mistaken
// for ours, and an answer is never older than the question. When in doubt, the answer is null.
import type { ActivitySample } from '../../core/protocol.ts';
import type { ActivitySensor, SampledRun } from '../../runtime/ports.ts';
import { removeStaleFile, sampleFile } from './busy-file.ts';
import { sampleLaravel, sampleSilentLaravel } from './laravel.ts';
import { sampleRq } from './rq.ts';
import { quietSidekiq, sampleSidekiq } from './sidekiq.ts';

/** Undefined for a Laravel worker that has yet to name a job. */
function sampleWorker(run: SampledRun): ActivitySample | undefined {
  switch (run.program.worker?.activity ?? null) {
    case 'laravel-output':
      return sampleLaravel(run);
    case 'sidekiq-title':
      return sampleSidekiq(run.processes.members());
    case 'rq-children':
      return sampleRq(run.processes.members());
    case null:
      return { busy: null };
  }
}

/** The file has the last word on a job, but only the worker knows whether it is quiet or runs the scheduler. */
function withFile(path: string, { isQuiet, runsScheduler, busy }: ActivitySample): ActivitySample {
  return { ...sampleFile(path), runsScheduler, isQuiet: isQuiet && !busy };
}

export const activitySensor: ActivitySensor = {
  prepare({ busyFile, program }) {
    if (busyFile !== null) removeStaleFile(busyFile, program.settings.user);
  },
  sample(runs) {
    const samples = runs.map(sampleWorker);
    return runs.map((run, index) => {
      const sample = samples[index] ?? sampleSilentLaravel(run);
      return run.busyFile === null ? sample : withFile(run.busyFile, sample);
    });
  },
  quiet: (run) => quietSidekiq(run.processes.members()),
};
