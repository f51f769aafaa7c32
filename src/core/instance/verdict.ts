// What one run's end means: its outcome, and what follows.
import type { Settings } from '../../config/options/options.ts';
import { RULE_REASON_PREFIX, type Rule } from '../../config/values/rules.ts';
import { exitCodeOf, SIGKILL, SIGTERM } from '../../config/values/signals.ts';
import { includesCode } from '../../config/values/syntaxes.ts';
import { backoffAfter, jittered, pauseAfterCleanRun } from './delays.ts';
import type { Instance } from './instance.ts';
import { firstMatch } from './rules.ts';
import {
  type Cause,
  type Exit,
  isHang,
  isRecycle,
  NO_TAILS,
  type Next,
  type Outcome,
  type Reason,
  type RecycleCause,
  type Streak,
  type Tails,
} from './state.ts';

export const EXIT_TIMED_OUT = 124;
export const EXIT_OWN_FAULT = 125;
// A job's time limit is given in whole seconds, so whatever ends a run sooner is a crash.
const SHORTEST_JOB_TIMEOUT_MS = 1000;

export interface Ending {
  readonly exit: Exit;
  readonly cause: Cause | null;
  /** We sent SIGKILL to the run or to what it left behind. */
  readonly killed: boolean;
  readonly durationMs: number;
  readonly tails: Tails;
  /** The command has not started even once. */
  readonly neverStarted: boolean;
  readonly overMemoryAtStart?: boolean;
  /** A --wait-for target, or its Redis, was down when it ended. */
  readonly duringOutage?: boolean;
  /** The last signal that asked it to end. */
  readonly askedWith?: number | null;
  /** A command's --timeout applied to it. */
  readonly forced?: boolean;
  /** Other instances are doing well, so --max-retries does not end this one. */
  readonly isSpared?: boolean;
  /** The size of its pool follows a backlog, so only that ends the instance. */
  readonly followsBacklog?: boolean;
}

interface Assessment {
  readonly outcome: Outcome;
  /** The run's exit code. */
  readonly exitCode: number;
  readonly rule?: Rule;
}

export interface Verdict extends Assessment {
  readonly streak: Streak;
  readonly next: Next;
  /** What runagain exits with if this run is its last. */
  readonly finalCode: number;
}

export function isCleanCode(settings: Settings, exitCode: number): boolean {
  return (exitCode === 0 && settings.zeroIsClean) || includesCode(settings.cleanExitCodes, exitCode);
}

/** A job has an end, and is not done until it gets there. */
export function isJob({ restart, onFailureMeansJob, schedule }: Settings): boolean {
  return restart === 'on-failure' && onFailureMeansJob && schedule === null;
}

/** Nothing tells who sent a SIGKILL, so one that is neither ours nor the OOM killer's is taken for the worker's own. */
export function isJobTimeout(
  { jobTimeoutCode }: Settings,
  { exit, cause, killed, durationMs }: Pick<Ending, 'exit' | 'cause' | 'killed' | 'durationMs'>,
): boolean {
  const isOwnDoing = !killed && !exit.oom && (cause === null || cause === 'stop' || isRecycle(cause));
  return exit.exitCode === jobTimeoutCode && isOwnDoing && durationMs >= SHORTEST_JOB_TIMEOUT_MS;
}

function cannotEverStart(settings: Settings, { exit, neverStarted }: Ending): boolean {
  const isRetried = settings.retriesStartErrors || settings.schedule !== null;
  return !isRetried && neverStarted && exit.startError !== undefined && !exit.startError.transient;
}

function stoppedInOrder({ stopSignalIsClean }: Settings, { exit, askedWith, killed }: Ending): boolean {
  if (!stopSignalIsClean || killed) return false;
  return askedWith ? exit.signal !== SIGKILL || askedWith === SIGKILL : exit.exitCode === 0;
}

function assess(settings: Settings, ending: Ending): Assessment {
  const { cause, exit } = ending;
  const { exitCode } = exit;
  if (isHang(cause)) return { outcome: 'failed', exitCode: EXIT_TIMED_OUT };
  if (isRecycle(cause) || cause === 'stop') {
    const isExpected =
      stoppedInOrder(settings, ending) || (cause !== 'stop' && (ending.forced || isJobTimeout(settings, ending)));
    if (isExpected) return { outcome: cause === 'stop' ? 'clean' : 'recycled', exitCode };
    if (ending.killed || exit.signal === SIGKILL) return { outcome: 'failed', exitCode: exitCodeOf(SIGKILL) };
    if (cause !== 'stop') return { outcome: 'recycled', exitCode };
  }
  if (cause === 'before-run' || cannotEverStart(settings, ending)) return { outcome: 'failed', exitCode };

  const isClean = cause !== 'start' && isCleanCode(settings, exitCode);
  const rule = cause === 'stop' ? undefined : firstMatch(settings.rules, exitCode, !isClean, ending.tails);
  // The job has failed, and the worker has not. A run that is the last passes its code on.
  const isLast = cause === 'stop' || settings.restart === 'never';
  if (!rule && !isClean && !isLast && isJobTimeout(settings, ending)) return { outcome: 'recycled', exitCode };
  const countsAsClean = rule ? rule.action === 'Restart' || rule.action === 'Succeed' : isClean;
  return { outcome: countsAsClean ? 'clean' : 'failed', exitCode, rule };
}

/** Waiting for a hang, or for a hook that fails, is no proof that the command works. */
function hasProvedItself({ resetAfter }: Settings, { durationMs, cause }: Ending): boolean {
  return durationMs >= resetAfter && !isHang(cause) && cause !== 'before-run' && cause !== 'start';
}

function count(settings: Settings, streak: Streak, ending: Ending, { outcome, rule }: Assessment): Streak {
  const provedItself = hasProvedItself(settings, ending);
  const reset = outcome === 'clean' || provedItself;
  const failure = outcome === 'failed' ? 1 : 0;
  const isExcused =
    rule?.action === 'Ignore' ||
    ending.duringOutage ||
    ending.forced ||
    (settings.countsOnlyEarlyFailures && provedItself);
  return {
    runs: streak.runs + 1,
    failures: (reset ? 0 : streak.failures) + failure,
    counted: (reset ? 0 : streak.counted) + (isExcused ? 0 : failure),
    shortRuns: outcome === 'clean' && ending.durationMs < settings.minUptime ? streak.shortRuns + 1 : 0,
  };
}

function overridesNever(settings: Settings, cause: Cause | null): boolean {
  return cause === 'restart' || (cause === 'restart-on' && settings.signalOverridesNever);
}

function isRetriedAnyway(settings: Settings, ending: Ending, outcome: Outcome): boolean {
  const isEarly = outcome === 'failed' && ending.durationMs < settings.resetAfter;
  return (settings.retriesStartErrors && ending.cause === 'start') || (settings.retriesEarlyFailures && isEarly);
}

/** The reason if this run is the last one allowed. A recycle has then cut a job short. */
function plainReason(settings: Settings, { cause }: Ending, outcome: Outcome): Reason {
  const isUndone = isJob(settings) || (settings.restart === 'never' && cause === 'max-memory');
  return outcome === 'failed' || (outcome === 'recycled' && isUndone) ? 'Failed' : 'Completed';
}

/** Why no run follows this one, if none does. */
function reasonToFinish(settings: Settings, streak: Streak, ending: Ending, assessment: Assessment): Reason | null {
  const { outcome, rule } = assessment;
  const { cause } = ending;
  const isScheduled = settings.schedule !== null;
  if (cannotEverStart(settings, ending)) return 'StartError';
  if ((rule?.action === 'Succeed' && !ending.followsBacklog) || (rule?.action === 'Fail' && !isScheduled))
    return `${RULE_REASON_PREFIX}${rule.name}`;
  // Whoever pauses a run, or changes what is wanted, does not mean to end the container.
  if (cause === 'pause' || cause === 'scale' || cause === 'backlog' || cause === 'reload') return null;
  const plainly = plainReason(settings, ending, outcome);
  const goesOn = isScheduled || (ending.followsBacklog && outcome !== 'failed');
  if (rule?.action !== 'Restart' && rule?.action !== 'Ignore' && !goesOn) {
    const isOverridden = overridesNever(settings, cause) || isRetriedAnyway(settings, ending, outcome);
    if ((settings.restart === 'never' || ending.exit.readInput) && !isOverridden) return plainly;
    if (settings.restart === 'on-failure' && outcome === 'clean') return 'Completed';
    if (outcome === 'failed' && streak.counted > settings.maxRetries && !ending.isSpared) return 'RetriesExhausted';
  }
  return settings.maxRuns !== null && streak.runs >= settings.maxRuns ? plainly : null;
}

function delayAfter(settings: Settings, streak: Streak, ending: Ending, outcome: Outcome, random: number): number {
  // The wait for the next time, or for the outage to end, takes the place of the backoff.
  if (settings.schedule !== null || (outcome === 'failed' && ending.duringOutage)) return 0;
  if (outcome === 'failed' && streak.counted > settings.maxRetries)
    return jittered(settings, settings.backoffMax, random);
  if (outcome === 'failed') return backoffAfter(settings, streak.failures, random);
  if (outcome === 'clean') return pauseAfterCleanRun(settings, streak.shortRuns, ending.durationMs);
  return ending.overMemoryAtStart ? settings.minUptime : 0;
}

export function judge(settings: Settings, before: Streak, ending: Ending, random: number): Verdict {
  const assessment = assess(settings, ending);
  const { outcome, exitCode, rule } = assessment;
  const streak = count(settings, before, ending, assessment);
  const finalCode = outcome === 'failed' ? (rule?.exitCode ?? exitCode) || 1 : 0;
  const reason = reasonToFinish(settings, streak, ending, assessment);
  const next: Next = reason
    ? { result: { reason, exitCode: reason === 'Failed' ? finalCode || exitCodeOf(SIGTERM) : finalCode } }
    : { delayMs: delayAfter(settings, streak, ending, outcome, random) };
  return { outcome, exitCode, rule, streak, next, finalCode };
}

/** Whether another run would follow, if this one were recycled now and obeyed. */
export function wouldRunAgain({ program, streak }: Readonly<Instance>, cause: RecycleCause): boolean {
  const ending: Ending = {
    exit: { exitCode: 0, signal: null },
    cause,
    killed: false,
    durationMs: 0,
    tails: NO_TAILS,
    neverStarted: false,
    followsBacklog: program.range !== null,
  };
  return 'delayMs' in judge(program.settings, streak, ending, 0).next;
}
