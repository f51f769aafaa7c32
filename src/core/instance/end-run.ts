// Asking a run to end: for a recycle, because it is hung, or for a stop.
import type { Settings } from '../../config/options/options.ts';
import { SIGTERM } from '../../config/values/signals.ts';
import type { Question } from '../protocol.ts';
import { abandonCheck, killHook } from './hooks.ts';
import { isLeftToFinish } from './instance.ts';
import { type HangCause, isHang, isLive, type RecycleCause, type Run } from './state.ts';
import type { Transition } from './transition.ts';
import { stopReadyChecks, stopWatches } from './watches.ts';
import { childrenOfShell, handles, type ProcessView, reasonForTerm, STALL_MS } from './wrappers.ts';

/** The deadline where nobody else has one, and no job is being drained. */
export const UNATTENDED_KILL_MS = 30_000;
const SLOW_DRAIN_WARNING_MS = 30_000;
// What a worker needs to put its jobs back, once it has interrupted them.
const REQUEUE_MS = 5000;

/** It has been told to take no more jobs, and has yet to get its stop signal. */
export function isQuieting(run: Run | null): run is Run & { quietUntil: number } {
  return isLive(run) && run.quietUntil !== null && run.askedWith === null && !run.killed;
}

/** Sends a quiet run the stop signal that it has been spared so far. */
export function endQuiet(transition: Transition): void {
  const { run } = transition.state;
  if (isQuieting(run)) askToEnd(transition, run, signalToEnd(transition.settings, SIGTERM));
}

/** A quiet run gets its stop signal early enough to put its jobs back before it is killed. */
function setKillTimer(transition: Transition, ms: number): void {
  const { run, program } = transition.state;
  transition.setTimer('kill', ms);
  if (!isQuieting(run)) return;
  const spareMs = ms - (program.worker?.interruptsAfterMs ?? 0) - REQUEUE_MS;
  run.quietUntil = transition.at.now + spareMs;
  if (spareMs <= 0) endQuiet(transition);
}

/** The first deadline stands, so a run and its leftovers share one. */
export function setKillDeadline(transition: Transition, unlessSetMs: number | null): void {
  const ms = transition.settings.stopTimeout ?? unlessSetMs;
  if (ms !== null && !transition.hasTimer('kill')) setKillTimer(transition, ms);
}

/** A command's --timeout takes the place of --stop-timeout. Of several, the one that ends first stands. */
export function killAfter(transition: Transition, ms: number | null): void {
  const { run } = transition.state;
  if (ms === null || !run || run.stage === 'preparing' || run.killed) return;
  if (transition.at.now + ms >= (run.forcedAt ?? Infinity)) return;
  run.forcedAt = transition.at.now + ms;
  transition.clearTimer('slow-recycle');
  setKillTimer(transition, ms);
}

/** A run that a smaller backlog drains, and what it leaves behind, have no deadline until a stop or a command waits. */
export function limitShrink(transition: Transition): void {
  const { run } = transition.state;
  if (run?.cause === 'backlog' && !run.killed) setKillDeadline(transition, null);
}

/** What the command is sent for a signal; 0 for nothing. */
export function rewritten({ rewrite }: Settings, signal: number): number {
  return rewrite.find(({ from }) => from === signal)?.to ?? signal;
}

function signalToEnd(settings: Settings, received: number): number {
  return settings.stopSignal ?? (rewritten(settings, received) || received);
}

function askToEnd(transition: Transition, run: Run, signal: number): void {
  if (run.askedWith === null && !transition.settings.signalGroup) {
    transition.emit({ type: 'inspect', run: run.number, question: { about: 'stall', signal }, afterMs: STALL_MS });
  }
  run.askedWith = signal;
  run.askedAt ??= transition.at.now;
  transition.emit({ type: 'signal', signal, wake: true });
}

function quiet(transition: Transition, run: Run): void {
  run.quietUntil = Infinity;
  run.askedAt = transition.at.now;
  transition.emit({ type: 'quiet', run: run.number });
}

/** The other watches stay on, since a worker can wedge instead of draining. */
export function recycle(transition: Transition, cause: RecycleCause): void {
  const { run } = transition.state;
  if (!isLive(run) || run.cause !== null) return;
  if (cause === 'reload' && isLeftToFinish(transition.state)) return setKillDeadline(transition, null);
  run.cause = cause;
  transition.clearTimer('lifetime');
  stopReadyChecks(transition);
  if (transition.state.program.worker?.interruptsAfterMs) quiet(transition, run);
  else askToEnd(transition, run, signalToEnd(transition.settings, SIGTERM));
  transition.notice({ event: 'run.recycling', run: run.number, cause });
  // Nothing waits for a pool to shrink, so the job keeps all its time.
  if (cause === 'backlog') return;
  setKillDeadline(transition, null);
  if (!transition.hasTimer('kill')) transition.setTimer('slow-recycle', SLOW_DRAIN_WARNING_MS);
}

export function failAsHung(transition: Transition, run: Run, cause: HangCause): void {
  run.cause = cause;
  stopWatches(transition);
  transition.clearTimer('slow-recycle');
  // Before the signal, while there is still something to see.
  transition.emit({ type: 'inspect', run: run.number, question: { about: 'hang' }, afterMs: 0 });
  if (run.askedWith === null) askToEnd(transition, run, signalToEnd(transition.settings, SIGTERM));
  setKillDeadline(transition, UNATTENDED_KILL_MS);
}

export function stopRun(transition: Transition, run: Run, received: number): void {
  const { settings } = transition;
  transition.clearTimer('slow-recycle');
  // From here on, the container runtime's grace period is the deadline.
  if (settings.stopTimeout === null && !isHang(run.cause) && run.forcedAt === null) transition.clearTimer('kill');
  if (run.forcedAt !== null) killAfter(transition, settings.stopTimeout);
  limitShrink(transition);
  if (!isLive(run)) return;
  if (isLeftToFinish(transition.state)) return setKillDeadline(transition, null);
  if (run.askedAt === null && !run.interrupted) transition.notice({ event: 'run.stopping', run: run.number });
  const signal = signalToEnd(settings, received);
  // A run that is being recycled has just had a signal, and many workers take the same one again as "drop the job".
  const skipIfSent = run.interrupted ? null : run.askedWith;
  run.interrupted = true;
  run.cause ??= 'stop';
  setKillDeadline(transition, null);
  if (signal === skipIfSent) return;
  const isChosen = settings.stopSignal !== null || settings.rewrite.some(({ from }) => from === received);
  if (isChosen || signal === SIGTERM) return askToEnd(transition, run, signal);
  transition.emit({
    type: 'inspect',
    run: run.number,
    question: { about: 'stop-signal', signal, skipIfSent },
    afterMs: 0,
  });
}

export function onInspected(
  transition: Transition,
  run: Run,
  question: Question,
  processes: readonly ProcessView[],
): void {
  switch (question.about) {
    case 'hang': {
      const isBufferedPython = processes.some((each) => each.isBufferedPython);
      if (isHang(run.cause))
        transition.notice({ event: 'run.hung', run: run.number, cause: run.cause, isBufferedPython });
      return;
    }
    case 'stall': {
      const stalled = childrenOfShell(processes).map(({ pid, name }) => ({ pid, name }));
      if (stalled.length > 0)
        transition.noticeOnce({ event: 'stop.stalled', signal: question.signal, processes: stalled });
      return;
    }
    case 'stop-signal': {
      const { signal, skipIfSent } = question;
      if (!isLive(run)) return;
      const receivers = transition.settings.signalGroup ? processes : processes.slice(0, 1);
      const reason = reasonForTerm(processes, signal, transition.settings.signalGroup);
      // A worker that is draining may have dropped its handlers, and this signal would be the end of its job.
      const wouldKill = skipIfSent !== null && receivers.length > 0 && !receivers.some((each) => handles(each, signal));
      if (!reason) return wouldKill ? undefined : askToEnd(transition, run, signal);
      transition.noticeOnce({ event: 'signal.replaced', signal, reason });
      if (skipIfSent !== SIGTERM) askToEnd(transition, run, SIGTERM);
    }
  }
}

export function kill(transition: Transition): void {
  abandonCheck(transition);
  const { run, hook } = transition.state;
  if (hook) return killHook(transition, 'interrupt');
  if (run) {
    run.killed = true;
    stopWatches(transition);
    transition.notice({ event: 'run.killing', run: run.number, onlyLeftovers: !isLive(run) });
  }
  transition.emit({ type: 'kill' });
}
