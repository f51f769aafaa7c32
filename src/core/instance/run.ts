// One run's life: preparing (before-run), starting, alive, clearing (its leftovers end). What follows a run is the
// supervisor's business.
import { SIGKILL, SIGTERM } from '../../config/signals.ts';
import { type HookEnd, interruptHook, killHook, runVariables, startHook } from './hooks.ts';
import { type Exit, type HangCause, isHang, isRecycle, type RecycleCause, type Run, type Tails } from './state.ts';
import { PROVING_MS } from './readiness.ts';
import type { Turn } from './transition.ts';
import { type Ending, isCleanCode } from './verdict.ts';
import { startWatches, stopWatches } from './watches.ts';

const DEFAULT_KILL_AFTER_MS = 30_000;
const SLOW_RECYCLE_MS = 30_000;

export function beginRun(turn: Turn, number: number): void {
  const run: Run = {
    number,
    stage: 'preparing',
    startedAt: turn.at.now,
    startedAtWall: turn.at.wall,
    endedAt: turn.at.now,
    exit: null,
    cause: null,
    askedWith: null,
    interrupted: false,
    killed: false,
    hurried: false,
    failedChecks: 0,
    watch: null,
  };
  turn.state.run = run;
  if (turn.settings.beforeRun === null) spawn(turn, run);
  else startHook(turn, 'before-run', turn.settings.beforeRun, runVariables(turn, number));
}

function spawn(turn: Turn, run: Run): void {
  run.stage = 'starting';
  run.startedAt = turn.at.now;
  run.startedAtWall = turn.at.wall;
  turn.emit({ type: 'spawn', run: run.number, variables: runVariables(turn, run.number) });
}

export function onPrepared(turn: Turn, run: Run, hook: HookEnd): void {
  if (hook.exitCode === 0 && !turn.state.stop) return spawn(turn, run);
  run.stage = 'clearing';
  run.endedAt = turn.at.now;
  if (!turn.state.stop) {
    run.cause = 'before-run';
    const startError = hook.error === undefined ? undefined : { message: hook.error, transient: true };
    run.exit = { exitCode: hook.exitCode, signal: null, startError };
  }
  clearAfterHook(turn, hook);
}

export function onStarted(turn: Turn, run: Run): void {
  run.stage = 'alive';
  turn.state.everStarted = true;
  turn.notice({ event: 'run.started', run: run.number });
  if (run.cause === null) startWatches(turn, run);
}

export function onExited(turn: Turn, run: Run, exit: Exit): void {
  run.stage = 'clearing';
  run.endedAt = turn.at.now;
  run.exit = exit;
  run.killed &&= exit.signal === SIGKILL; // it may have finished just before our SIGKILL
  if (exit.startError) run.cause = 'start';
  // Leftovers can put the verdict off for a while, and readiness should not wait for it.
  const isClean = run.cause === null ? isCleanCode(turn.settings, exit.exitCode) : isRecycle(run.cause);
  turn.state.inDoubt = !isClean || (turn.state.inDoubt && run.endedAt - run.startedAt < PROVING_MS);
  stopWatches(turn);
  const mayBeDraining = turn.state.stop !== null || isRecycle(run.cause);
  turn.emit({ type: 'clear', signal: leftoverSignal(turn) });
  setKillDeadline(turn, mayBeDraining ? null : DEFAULT_KILL_AFTER_MS);
}

export function clearAfterHook(turn: Turn, hook: HookEnd): void {
  const signal = hook.cutShort && !turn.settings.keepLeftovers ? SIGKILL : leftoverSignal(turn);
  turn.emit({ type: 'clear', signal });
  setKillDeadline(turn, DEFAULT_KILL_AFTER_MS);
}

function leftoverSignal({ settings }: Turn): number | null {
  return settings.keepLeftovers ? null : (settings.stopSignal ?? SIGTERM);
}

/** The first deadline stands, so a run and its leftovers share one. */
function setKillDeadline(turn: Turn, unlessSetMs: number | null): void {
  const ms = turn.settings.stopTimeout ?? unlessSetMs;
  if (ms !== null && !turn.hasTimer('kill')) turn.setTimer('kill', ms);
}

/** What the command is sent for a signal; 0 for nothing. */
export function rewritten(turn: Turn, signal: number): number {
  return turn.settings.rewrite.find(({ from }) => from === signal)?.to ?? signal;
}

function signalToEnd(turn: Turn, received: number): number {
  return turn.settings.stopSignal ?? (rewritten(turn, received) || received);
}

function askToEnd(turn: Turn, run: Run, signal: number): void {
  run.askedWith = signal;
  turn.emit({ type: 'signal', signal, wake: true });
}

/** The other watches stay on, since a worker can wedge instead of draining. */
export function recycle(turn: Turn, run: Run, cause: RecycleCause): void {
  if (run.stage !== 'alive' || run.cause !== null) return;
  run.cause = cause;
  turn.clearTimer('lifetime');
  askToEnd(turn, run, signalToEnd(turn, SIGTERM));
  turn.notice({ event: 'run.recycling', run: run.number, cause });
  setKillDeadline(turn, null);
  if (!turn.hasTimer('kill')) turn.setTimer('slow-recycle', SLOW_RECYCLE_MS);
}

export function failAsHung(turn: Turn, run: Run, cause: HangCause): void {
  run.cause = cause;
  stopWatches(turn);
  turn.clearTimer('slow-recycle');
  if (run.askedWith === null) askToEnd(turn, run, signalToEnd(turn, SIGTERM));
  turn.notice({ event: 'run.hung', run: run.number, cause });
  setKillDeadline(turn, DEFAULT_KILL_AFTER_MS);
}

export function isWatched({ stage, cause, interrupted }: Run): boolean {
  return stage === 'alive' && !interrupted && !isHang(cause);
}

export function stopRun(turn: Turn, run: Run, received: number): void {
  if (run.stage === 'preparing') return interruptHook(turn);
  turn.clearTimer('slow-recycle');
  // From here on, the container runtime's grace period is the deadline.
  if (turn.settings.stopTimeout === null && !isHang(run.cause)) turn.clearTimer('kill');
  if (run.stage === 'clearing') return;
  const signal = signalToEnd(turn, received);
  // A run that is being recycled has just had this signal, and many workers take a second one as "drop the job".
  const justAsked = !run.interrupted && run.askedWith === signal;
  run.interrupted = true;
  run.cause ??= 'stop';
  stopWatches(turn);
  if (!justAsked) askToEnd(turn, run, signal);
  setKillDeadline(turn, null);
}

export function kill(turn: Turn): void {
  const { run, hook } = turn.state;
  if (hook) return killHook(turn, 'interrupt');
  if (run) {
    run.killed = true;
    turn.notice({ event: 'run.killing', run: run.number, onlyLeftovers: run.stage === 'clearing' });
  }
  turn.emit({ type: 'kill' });
}

/** Null if a stop came before the command was started, so that there was no run to speak of. */
export function endingOf(turn: Turn, run: Run, tails: Tails): Ending | null {
  if (!run.exit) return null;
  return {
    exit: run.exit,
    cause: run.cause,
    killed: run.killed,
    durationMs: run.endedAt - run.startedAt,
    tails,
    neverStarted: !turn.state.everStarted,
    overMemoryAtStart: run.cause === 'max-memory' && run.watch?.memorySamples === 1,
  };
}
