// One run's life, from --before-run until its leftovers have gone.
import { SIGKILL } from '../../config/values/signals.ts';
import { type HookEnd, runVariables, startHook } from './hooks.ts';
import { type Instance, isLeftToFinish, staysScheduled } from './instance.ts';
import { clearAfterRun, LEFTOVERS_GRACE_MS } from './leftovers.ts';
import { readyAfterFailure } from './readiness.ts';
import { type Exit, isHang, isRecycle, type Run, type Tails } from './state.ts';
import type { PoolView, Transition } from './transition.ts';
import { joinRelease, recordInTrial } from './trial.ts';
import { type Ending, isCleanCode, isJobTimeout } from './verdict.ts';
import { probe, targetsOf } from './wait-for.ts';
import { startWatches, stopWatches } from './watches.ts';

export function beginRun(transition: Transition): void {
  const { settings, at } = transition;
  const run: Run = {
    number: transition.pool.newRunNumber(),
    generation: 0,
    stage: 'preparing',
    startedAt: at.now,
    startedAtWall: at.wall,
    endedAt: at.now,
    exit: null,
    cause: null,
    askedWith: null,
    askedAt: null,
    interrupted: false,
    quietUntil: null,
    killed: false,
    killsLeftovers: false,
    isExpired: false,
    overMemoryAtStart: false,
    duringOutage: false,
    readyAt: null,
    forcedAt: null,
    hasLeftovers: false,
    failedChecks: 0,
    watch: null,
    activity: null,
  };
  transition.state.run = run;
  if (settings.beforeRun === null) return spawn(transition, run);
  joinRelease(transition, run);
  startHook(transition, 'before-run', settings.beforeRun, runVariables(run.number, transition.state.streak));
}

function spawn(transition: Transition, run: Run): void {
  joinRelease(transition, run);
  run.stage = 'starting';
  run.startedAt = transition.at.now;
  run.startedAtWall = transition.at.wall;
  transition.emit({ type: 'spawn', run: run.number, variables: runVariables(run.number, transition.state.streak) });
}

export function onPrepared(transition: Transition, run: Run, hook: HookEnd): void {
  const { state } = transition;
  if (hook.exitCode === 0 && !transition.isHeldBack && state.nextProgram === null) return spawn(transition, run);
  // A reload costs no scheduled time: the new program runs in place of this one.
  if (hook.exitCode === 0 && !transition.isHeldBack && staysScheduled(state)) state.isDue = true;
  run.endedAt = transition.at.now;
  run.killsLeftovers = hook.cutShort;
  if (hook.exitCode !== 0 && transition.stopSignal === null) {
    run.cause = 'before-run';
    const startError = hook.error === undefined ? undefined : { message: hook.error, transient: true };
    run.exit = { exitCode: hook.exitCode, signal: null, startError };
  }
  probeOrClear(transition, run, run.exit !== null);
}

export function onStarted(transition: Transition, run: Run): void {
  run.stage = 'alive';
  transition.state.everStarted = true;
  transition.notice({ event: 'run.started', run: run.number });
  if (isWatched(transition, run)) startWatches(transition, run);
}

export function onExited(transition: Transition, run: Run, exit: Exit): void {
  const { state, settings } = transition;
  run.endedAt = transition.at.now;
  run.exit = exit;
  // It may have finished just before our SIGKILL.
  run.killed &&= exit.signal === SIGKILL || exit.killedOthers === true;
  if (exit.startError) run.cause = 'start';
  else if (exit.oom && !run.killed && (run.cause === null || run.cause === 'max-memory')) run.cause = 'oom';
  // Leftovers can put the verdict off for a while, and readiness should not wait for it.
  const isClean = run.cause === null ? isCleanCode(settings, exit.exitCode) : isRecycle(run.cause);
  recordInTrial(transition, run, isClean && run.cause === null && settings.rules.length === 0 ? 'clean' : null);
  const { cause, killed, startedAt, endedAt } = run;
  const hasFailed = !isClean && !isJobTimeout(settings, { exit, cause, killed, durationMs: endedAt - startedAt });
  if (hasFailed) state.readyAfterMs = readyAfterFailure(settings);
  else if (run.cause === 'pause') state.readyAfterMs ??= settings.readyAfter ?? 0;
  else if (run.endedAt - run.startedAt >= (state.readyAfterMs ?? 0)) state.readyAfterMs = null;
  stopWatches(transition);
  probeOrClear(transition, run, hasFailed && !exit.startError);
}

function probeOrClear(transition: Transition, run: Run, hasFailed: boolean): void {
  if (!hasFailed || targetsOf(transition).length === 0 || transition.stopSignal !== null)
    return clearRun(transition, run);
  run.stage = 'probing';
  probe(transition);
}

export function clearRun(transition: Transition, run: Run): void {
  run.stage = 'clearing';
  transition.state.probe = null;
  const hadStarted = run.exit !== null && run.cause !== 'before-run';
  if (hadStarted && transition.settings.overlap) transition.setTimer('leftovers', LEFTOVERS_GRACE_MS);
  clearAfterRun(transition, run);
}

/** A run that a stop does not ask to end keeps its timeouts, or one that hangs would hold the stop up for ever. */
export function isWatched({ state, stopSignal }: Transition, { stage, cause }: Run): boolean {
  return stage === 'alive' && (stopSignal === null || isLeftToFinish(state)) && !isHang(cause);
}

/** Null if the command was never started, because of a stop or a pause, so that there was no run to speak of. */
export function endingOf(state: Instance, pool: PoolView, run: Run, tails: Tails): Ending | null {
  const { settings } = state.program;
  if (!run.exit) return null;
  // Looking at every other instance is too slow for an ordinary restart.
  const mayHaveFailed = run.cause !== null || !isCleanCode(settings, run.exit.exitCode) || settings.rules.length > 0;
  return {
    exit: run.exit,
    cause: run.cause,
    killed: run.killed,
    durationMs: run.endedAt - run.startedAt,
    tails,
    // A command that is missing at the container's start is a mistake. Later, it may be a deploy that is half done.
    neverStarted: !state.everStarted && !state.isOnProbation,
    overMemoryAtStart: run.overMemoryAtStart,
    duringOutage: run.duringOutage,
    askedWith: run.askedWith,
    forced: run.forcedAt !== null,
    isSpared: mayHaveFailed && state.streak.counted >= settings.maxRetries && pool.isSpared(state),
    followsBacklog: state.program.range !== null,
  };
}
