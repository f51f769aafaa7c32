// One run's life: preparing (before-run), starting, alive, clearing (its leftovers end). What follows a run is the
// supervisor's business.
import { SIGKILL, SIGTERM } from '../../config/signals.ts';
import { type HookEnd, interruptHook, killHook, runVariables, startHook } from './hooks.ts';
import { type Exit, type HangCause, isHang, isRecycle, type RecycleCause, type Run, type Tails } from './state.ts';
import { PROVING_MS } from './readiness.ts';
import type { Transition } from './transition.ts';
import { type Ending, isCleanCode } from './verdict.ts';
import { startWatches, stopWatches } from './watches.ts';

const DEFAULT_KILL_AFTER_MS = 30_000;
const SLOW_RECYCLE_MS = 30_000;

export function beginRun(transition: Transition, number: number): void {
  const run: Run = {
    number,
    stage: 'preparing',
    startedAt: transition.at.now,
    startedAtWall: transition.at.wall,
    endedAt: transition.at.now,
    exit: null,
    cause: null,
    askedWith: null,
    interrupted: false,
    killed: false,
    skipsDelay: false,
    failedChecks: 0,
    watch: null,
  };
  transition.state.run = run;
  if (transition.settings.beforeRun === null) spawn(transition, run);
  else startHook(transition, 'before-run', transition.settings.beforeRun, runVariables(transition, number));
}

function spawn(transition: Transition, run: Run): void {
  run.stage = 'starting';
  run.startedAt = transition.at.now;
  run.startedAtWall = transition.at.wall;
  transition.emit({ type: 'spawn', run: run.number, variables: runVariables(transition, run.number) });
}

export function onPrepared(transition: Transition, run: Run, hook: HookEnd): void {
  if (hook.exitCode === 0 && !transition.state.stop) return spawn(transition, run);
  run.stage = 'clearing';
  run.endedAt = transition.at.now;
  if (!transition.state.stop) {
    run.cause = 'before-run';
    const startError = hook.error === undefined ? undefined : { message: hook.error, transient: true };
    run.exit = { exitCode: hook.exitCode, signal: null, startError };
  }
  clearAfterHook(transition, hook);
}

export function onStarted(transition: Transition, run: Run): void {
  run.stage = 'alive';
  transition.state.everStarted = true;
  transition.notice({ event: 'run.started', run: run.number });
  if (run.cause === null) startWatches(transition, run);
}

export function onExited(transition: Transition, run: Run, exit: Exit): void {
  run.stage = 'clearing';
  run.endedAt = transition.at.now;
  run.exit = exit;
  run.killed &&= exit.signal === SIGKILL; // it may have finished just before our SIGKILL
  if (exit.startError) run.cause = 'start';
  // Leftovers can put the verdict off for a while, and readiness should not wait for it.
  const isClean = run.cause === null ? isCleanCode(transition.settings, exit.exitCode) : isRecycle(run.cause);
  transition.state.isUnproven = !isClean || (transition.state.isUnproven && run.endedAt - run.startedAt < PROVING_MS);
  stopWatches(transition);
  const mayBeDraining = transition.state.stop !== null || isRecycle(run.cause);
  transition.emit({ type: 'clear', signal: leftoverSignal(transition) });
  setKillDeadline(transition, mayBeDraining ? null : DEFAULT_KILL_AFTER_MS);
}

export function clearAfterHook(transition: Transition, hook: HookEnd): void {
  const signal = hook.cutShort && !transition.settings.keepLeftovers ? SIGKILL : leftoverSignal(transition);
  transition.emit({ type: 'clear', signal });
  setKillDeadline(transition, DEFAULT_KILL_AFTER_MS);
}

function leftoverSignal({ settings }: Transition): number | null {
  return settings.keepLeftovers ? null : (settings.stopSignal ?? SIGTERM);
}

/** The first deadline stands, so a run and its leftovers share one. */
function setKillDeadline(transition: Transition, unlessSetMs: number | null): void {
  const ms = transition.settings.stopTimeout ?? unlessSetMs;
  if (ms !== null && !transition.hasTimer('kill')) transition.setTimer('kill', ms);
}

/** What the command is sent for a signal; 0 for nothing. */
export function rewritten(transition: Transition, signal: number): number {
  return transition.settings.rewrite.find(({ from }) => from === signal)?.to ?? signal;
}

function signalToEnd(transition: Transition, received: number): number {
  return transition.settings.stopSignal ?? (rewritten(transition, received) || received);
}

function askToEnd(transition: Transition, run: Run, signal: number): void {
  run.askedWith = signal;
  transition.emit({ type: 'signal', signal, wake: true });
}

/** The other watches stay on, since a worker can wedge instead of draining. */
export function recycle(transition: Transition, run: Run, cause: RecycleCause): void {
  if (run.stage !== 'alive' || run.cause !== null) return;
  run.cause = cause;
  transition.clearTimer('lifetime');
  askToEnd(transition, run, signalToEnd(transition, SIGTERM));
  transition.notice({ event: 'run.recycling', run: run.number, cause });
  setKillDeadline(transition, null);
  if (!transition.hasTimer('kill')) transition.setTimer('slow-recycle', SLOW_RECYCLE_MS);
}

export function failAsHung(transition: Transition, run: Run, cause: HangCause): void {
  run.cause = cause;
  stopWatches(transition);
  transition.clearTimer('slow-recycle');
  if (run.askedWith === null) askToEnd(transition, run, signalToEnd(transition, SIGTERM));
  transition.notice({ event: 'run.hung', run: run.number, cause });
  setKillDeadline(transition, DEFAULT_KILL_AFTER_MS);
}

export function isWatched({ stage, cause, interrupted }: Run): boolean {
  return stage === 'alive' && !interrupted && !isHang(cause);
}

export function stopRun(transition: Transition, run: Run, received: number): void {
  if (run.stage === 'preparing') return interruptHook(transition);
  transition.clearTimer('slow-recycle');
  // From here on, the container runtime's grace period is the deadline.
  if (transition.settings.stopTimeout === null && !isHang(run.cause)) transition.clearTimer('kill');
  if (run.stage === 'clearing') return;
  const signal = signalToEnd(transition, received);
  // A run that is being recycled has just had this signal, and many workers take a second one as "drop the job".
  const justAsked = !run.interrupted && run.askedWith === signal;
  run.interrupted = true;
  run.cause ??= 'stop';
  stopWatches(transition);
  if (!justAsked) askToEnd(transition, run, signal);
  setKillDeadline(transition, null);
}

export function kill(transition: Transition): void {
  const { run, hook } = transition.state;
  if (hook) return killHook(transition, 'interrupt');
  if (run) {
    run.killed = true;
    transition.notice({ event: 'run.killing', run: run.number, onlyLeftovers: run.stage === 'clearing' });
  }
  transition.emit({ type: 'kill' });
}

/** Null if a stop came before the command was started, so that there was no run to speak of. */
export function endingOf(transition: Transition, run: Run, tails: Tails): Ending | null {
  if (!run.exit) return null;
  return {
    exit: run.exit,
    cause: run.cause,
    killed: run.killed,
    durationMs: run.endedAt - run.startedAt,
    tails,
    neverStarted: !transition.state.everStarted,
    overMemoryAtStart: run.cause === 'max-memory' && run.watch?.memorySamples === 1,
  };
}
