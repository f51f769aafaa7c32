// One run's life, from --before-run until its leftovers have gone.
import type { Settings } from '../../config/options/options.ts';
import { SIGKILL, SIGTERM } from '../../config/values/signals.ts';
import { setKillDeadline, UNATTENDED_KILL_MS } from './end-run.ts';
import { type HookEnd, runVariables, startHook } from './hooks.ts';
import { isHeldBack, isLeftToFinish, staysScheduled } from './instance.ts';
import { provingAfterFailure } from './readiness.ts';
import { type Exit, isHang, isRecycle, type Run, type Tails } from './state.ts';
import type { Transition } from './transition.ts';
import { type Ending, isCleanCode, isJob } from './verdict.ts';
import { probe } from './wait-for.ts';
import { startWatches, stopWatches } from './watches.ts';

// Leftovers that are still there after this long are draining, and with --overlap the next run does not wait for them.
const LEFTOVERS_GRACE_MS = 100;

export function beginRun(transition: Transition): void {
  const { settings, at } = transition;
  const run: Run = {
    number: transition.pool.newRunNumber(),
    stage: 'preparing',
    startedAt: at.now,
    startedAtWall: at.wall,
    endedAt: at.now,
    exit: null,
    cause: null,
    askedWith: null,
    askedAt: null,
    interrupted: false,
    killed: false,
    killsLeftovers: false,
    skipsDelay: false,
    overMemoryAtStart: false,
    duringOutage: false,
    readyAt: null,
    forcedAt: null,
    hasLeftovers: false,
    failedChecks: 0,
    watch: null,
  };
  transition.state.run = run;
  if (settings.beforeRun === null) spawn(transition, run);
  else startHook(transition, 'before-run', settings.beforeRun, runVariables(run.number, transition.state.streak));
}

function spawn(transition: Transition, run: Run): void {
  run.stage = 'starting';
  run.startedAt = transition.at.now;
  run.startedAtWall = transition.at.wall;
  transition.emit({ type: 'spawn', run: run.number, variables: runVariables(run.number, transition.state.streak) });
}

export function onPrepared(transition: Transition, run: Run, hook: HookEnd): void {
  const { state } = transition;
  if (hook.exitCode === 0 && !isHeldBack(state) && state.nextProgram === null) return spawn(transition, run);
  // A reload costs no scheduled time: the new program runs in place of this one.
  if (hook.exitCode === 0 && !isHeldBack(state) && staysScheduled(state)) state.isDue = true;
  run.endedAt = transition.at.now;
  run.killsLeftovers = hook.cutShort;
  if (hook.exitCode !== 0 && state.stopSignal === null) {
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
  run.killed &&= exit.signal === SIGKILL; // it may have finished just before our SIGKILL
  if (exit.startError) run.cause = 'start';
  else if (exit.oom && !run.killed && (run.cause === null || run.cause === 'max-memory')) run.cause = 'oom';
  // Leftovers can put the verdict off for a while, and readiness should not wait for it.
  const isClean = run.cause === null ? isCleanCode(settings, exit.exitCode) : isRecycle(run.cause);
  const hasProvedItself = isClean || (!isJob(settings) && run.endedAt - run.startedAt >= provingAfterFailure(settings));
  if (run.cause === null && hasProvedItself) state.sparedBy = null;
  if (!isClean) state.provingMs = provingAfterFailure(settings);
  else if (run.cause !== 'pause' && run.endedAt - run.startedAt >= (state.provingMs ?? 0)) state.provingMs = null;
  stopWatches(transition);
  probeOrClear(transition, run, !isClean && !exit.startError);
}

function probeOrClear(transition: Transition, run: Run, hasFailed: boolean): void {
  const { settings, state } = transition;
  if (!hasFailed || settings.waitFor.length === 0 || state.stopSignal !== null) return clearRun(transition, run);
  run.stage = 'probing';
  probe(transition);
}

export function clearRun(transition: Transition, run: Run): void {
  run.stage = 'clearing';
  transition.state.probe = null;
  const hadStarted = run.exit !== null && run.cause !== 'before-run';
  const mayBeDraining = hadStarted && (transition.state.stopSignal !== null || isRecycle(run.cause));
  if (hadStarted && transition.settings.overlap) transition.setTimer('leftovers', LEFTOVERS_GRACE_MS);
  clearLeftovers(transition, run.killsLeftovers, mayBeDraining);
}

function leftoverSignal({ keepLeftovers, stopSignal }: Settings, atOnce: boolean): number | null {
  return keepLeftovers ? null : atOnce ? SIGKILL : (stopSignal ?? SIGTERM);
}

export function clearLeftovers(transition: Transition, atOnce: boolean, mayBeDraining: boolean): void {
  transition.emit({ type: 'clear', signal: leftoverSignal(transition.settings, atOnce) });
  const { run, stopSignal } = transition.state;
  if (run?.cause !== 'backlog' || stopSignal !== null)
    setKillDeadline(transition, mayBeDraining ? null : UNATTENDED_KILL_MS);
}

/** A run that a stop does not ask to end keeps its timeouts, or one that hangs would hold the stop up for ever. */
export function isWatched({ state }: Transition, { stage, cause }: Run): boolean {
  return stage === 'alive' && (state.stopSignal === null || isLeftToFinish(state)) && !isHang(cause);
}

/** Null if the command was never started, because of a stop or a pause, so that there was no run to speak of. */
export function endingOf(transition: Transition, run: Run, tails: Tails): Ending | null {
  const { state, settings, pool } = transition;
  if (!run.exit) return null;
  return {
    exit: run.exit,
    cause: run.cause,
    killed: run.killed,
    durationMs: run.endedAt - run.startedAt,
    tails,
    neverStarted: !state.everStarted,
    overMemoryAtStart: run.overMemoryAtStart,
    duringOutage: run.duringOutage,
    askedWith: run.askedWith,
    forced: run.forcedAt !== null,
    hasQuorum: settings.minReady !== null && state.streak.counted >= settings.maxRetries && pool.hasQuorum(state),
    followsBacklog: state.program.range !== null,
  };
}
