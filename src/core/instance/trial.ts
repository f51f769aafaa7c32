// Whether an instance's runs have shown that they work. Releases, commands and overlaps are all judged by this one test.
import type { Settings } from '../../config/options/options.ts';
import { type Instance, newTrial } from './instance.ts';
import { isHang, type Outcome, type Run } from './state.ts';
import type { Transition } from './transition.ts';
import { isJob } from './verdict.ts';

/** How long a run must last. That is shorter once another run has proven its release. */
function mustLastMs(settings: Settings, isReleaseProven: boolean): number {
  const usual = isReleaseProven ? settings.replacementMustLastMs : settings.releaseMustLastMs;
  return settings.readyAfter ?? (settings.readyCmd === null ? usual : 0);
}

export function isOnTrial({ trial }: Readonly<Instance>, run: Run | null): run is Run {
  return run !== null && run.number > trial.afterRun;
}

/** The monotonic time from which it has passed, if nothing else happens. */
export function passesAt(instance: Readonly<Instance>, isReleaseProven: boolean): number {
  const { trial, run, program } = instance;
  const ms = mustLastMs(program.settings, isReleaseProven);
  if (trial.lastedMs >= ms) return -Infinity;
  if (!isOnTrial(instance, run) || run.stage !== 'alive' || isHang(run.cause)) return Infinity;
  // A run that has reached --max-lifetime has lasted as long as any may.
  const lasted = run.startedAt + (run.isExpired ? 0 : ms);
  return program.settings.readyCmd === null ? lasted : Math.max(lasted, run.readyAt ?? Infinity);
}

/** A run has failed, and none has passed. */
export function hasFailedTrial(instance: Readonly<Instance>, isReleaseProven: boolean, now: number): boolean {
  return instance.trial.hasFailed && now < passesAt(instance, isReleaseProven);
}

/** It came after the container's start, and all that it has shown since is failure. */
export function isFailingProbation(instance: Readonly<Instance>, isReleaseProven: boolean, now: number): boolean {
  return instance.isOnProbation && hasFailedTrial(instance, isReleaseProven, now);
}

/** Begins to judge the runs that start from now on. A run that is still in --before-run is one of those. */
export function beginTrial({ state, pool }: Transition, generation: number): void {
  const { run, nextProgram } = state;
  const afterRun = run?.stage === 'preparing' && nextProgram === null ? run.number - 1 : pool.lastRunNumber;
  state.trial = newTrial(generation, afterRun);
}

/** Any run that starts after a `restart` loads the new code, whether or not the restart has reached its instance. */
export function joinRelease({ state, pool, at }: Transition, run: Run): void {
  const generation = pool.generationFor(state);
  if (generation > state.trial.generation) {
    state.trial = newTrial(generation, run.number - 1);
    state.isOnProbation = true;
    state.replacedAt = at.now;
  }
  run.generation = state.trial.generation;
}

/** A run that has been seen to finish a job is as good as one that has lasted, unless the user has set another test. */
export function passByJob({ state, settings }: Transition, run: Run): void {
  if (!isOnTrial(state, run) || isHang(run.cause) || settings.readyAfter !== null || settings.readyCmd !== null) return;
  state.trial = { ...state.trial, lastedMs: Math.max(state.trial.lastedMs, mustLastMs(settings, false)) };
  if (!isJob(settings)) state.isOnProbation = false;
}

/** Records a run that has exited. `outcome` is null while it is not known yet. */
export function recordInTrial({ state, settings }: Transition, run: Run, outcome: Outcome | null): void {
  if (!isOnTrial(state, run)) return;
  const hasStarted = run.cause !== 'start' && run.cause !== 'before-run';
  const hasRun = hasStarted && (settings.readyCmd === null || run.readyAt !== null);
  const isOrderly = outcome === 'clean' || (outcome === 'recycled' && run.cause === 'max-lifetime');
  // A worker that exits 0 before it has passed --ready-cmd has not shown that it works.
  const isMeantToEnd = settings.restart !== 'always' || settings.schedule !== null;
  const endedWell = isOrderly && (hasRun || isMeantToEnd);
  const lastedMs = endedWell ? Infinity : hasRun ? run.endedAt - run.startedAt : -1;
  const hasFailed =
    !endedWell && (isOrderly || outcome === 'failed' || (outcome !== null && run.cause === 'max-memory'));
  state.trial = {
    ...state.trial,
    lastedMs: Math.max(state.trial.lastedMs, lastedMs),
    hasFailed: state.trial.hasFailed || hasFailed,
  };
  // Lasting proves nothing of a run that hung, or of a job that did not complete.
  const hasLasted = lastedMs >= mustLastMs(settings, false) && !isHang(run.cause) && !isJob(settings);
  if (endedWell || hasLasted) state.isOnProbation = false;
}
