// Runs, their records and their results.
export type Outcome = 'clean' | 'failed' | 'recycled';
export const RECYCLE_CAUSES = [
  'max-lifetime',
  'max-memory',
  'restart-on',
  'restart',
  'pause',
  'scale',
  'reload',
  'backlog',
] as const;
export type RecycleCause = (typeof RECYCLE_CAUSES)[number];
const HANG_CAUSES = ['timeout', 'heartbeat-timeout', 'silence-timeout', 'health-cmd', 'ready-timeout'] as const;
export type HangCause = (typeof HANG_CAUSES)[number];
/** Why a run ended, where its exit code does not tell. */
export type Cause = RecycleCause | HangCause | 'before-run' | 'start' | 'stop' | 'oom' | 'job-timeout' | 'vanished';
export type HookName = 'before-run' | 'after-run' | 'health-cmd' | 'ready-cmd';
export type TimerName =
  | 'delay'
  | 'lifetime'
  | 'sample'
  | 'health'
  | 'hook'
  | 'kill'
  | 'slow-recycle'
  | 'probe'
  | 'wait-timeout'
  | 'ready'
  | 'ready-timeout'
  | 'leftovers';

export type Reason =
  | 'Completed'
  | 'Failed'
  | 'RetriesExhausted'
  | `ExitRule_${string}`
  | 'Stopped'
  | 'StopTimeout'
  | 'StartError'
  | 'WaitTimeout'
  | 'DependencyFailed'
  | 'InvalidConfig'
  | 'InternalError';

export interface Result {
  readonly reason: Reason;
  readonly exitCode: number;
  /** What the reason and the last run do not tell. */
  readonly detail?: string;
}

export interface InstanceName {
  readonly program: string;
  /** From 0. */
  readonly instance: number;
}

/** Only in pool mode does a run name its instance. */
export interface RunIdentity extends Partial<InstanceName> {
  readonly run: number;
}

export interface RunRecord extends RunIdentity {
  readonly outcome: Outcome;
  /** Null only if the supervisor vanished before it could see the end. */
  readonly exitCode: number | null;
  readonly signal: string | null;
  /** Milliseconds since 1970. */
  readonly startedAt: number;
  readonly durationMs: number;
  readonly cause?: Cause;
  /** The reason of the rule that matched: `ExitRule_NAME`. */
  readonly rule?: string;
  /** Why the command or `before-run` could not start. */
  readonly error?: string;
  /** The container's memory limit in bytes, where the cause is `oom`. */
  readonly memoryLimit?: number;
}

/** The last 8 KiB of each stream. */
export interface Tails {
  readonly stdout: string;
  readonly stderr: string;
  readonly hooks: string;
}

export interface Exit {
  readonly exitCode: number;
  readonly signal: number | null;
  /** Set if nothing was started. */
  readonly startError?: { readonly message: string; readonly transient: boolean };
  /** Set if the kernel killed it for want of memory. */
  readonly oom?: { readonly limit: number | null };
  /** Set if it read what somebody typed on its terminal, and that makes it a one-off. */
  readonly readInput?: boolean;
  /** Set if our SIGKILL reached other processes of the run, whatever became of the command itself. */
  readonly killedOthers?: boolean;
}

/** Time that counts toward a hang, and the last sign of life of each kind. */
export interface WatchClock {
  readonly sampledAt: number;
  readonly activeMs: number;
  readonly printed: number;
  readonly printedAtMs: number;
  readonly taken: number;
  readonly heartbeat: string | null;
  readonly heartbeatAtMs: number;
  readonly blockedByReader: boolean;
}

/** The latest sample of whether a run holds a job. */
export interface Activity {
  /** Null if that is not known. */
  readonly busy: boolean | null;
  readonly since: number;
  readonly sampledAt: number;
  readonly runsScheduler: boolean;
}

export interface Run {
  readonly number: number;
  /** The generation of the release that it runs. */
  generation: number;
  /** `preparing` is --before-run. `probing` finds out whether an outage explains a failure. `clearing` ends leftovers. */
  stage: 'preparing' | 'starting' | 'alive' | 'probing' | 'clearing';
  startedAt: number;
  startedAtWall: number;
  endedAt: number;
  exit: Exit | null;
  cause: Cause | null;
  /** The last signal that asked it to end. */
  askedWith: number | null;
  /** When it was first asked. */
  askedAt: number | null;
  /** The stop came before the command had ended. */
  interrupted: boolean;
  /** Set once it has been told to take no more jobs. Its stop signal follows when it is idle, or else at this time. */
  quietUntil: number | null;
  killed: boolean;
  /** Its --before-run was cut short, so what that left is killed without being asked. */
  killsLeftovers: boolean;
  /** It has reached --max-lifetime, and is to be replaced. */
  isExpired: boolean;
  overMemoryAtStart: boolean;
  /** A --wait-for target, or its Redis, was down when it failed. */
  duringOutage: boolean;
  /** When --ready-cmd succeeded. */
  readyAt: number | null;
  /** When a command's --timeout has it killed. */
  forcedAt: number | null;
  /** What it left behind did not go at once. */
  hasLeftovers: boolean;
  failedChecks: number;
  watch: WatchClock | null;
  activity: Activity | null;
}

export type Next = { readonly delayMs: number } | { readonly result: Result };

/** The counts that a fresh start resets. */
export interface Streak {
  readonly runs: number;
  readonly failures: number;
  /** The failures that count toward the cap. */
  readonly counted: number;
  readonly shortRuns: number;
}

export interface Hook {
  readonly id: number;
  readonly name: HookName;
  readonly ending: 'timeout' | 'interrupt' | null;
  /** What was left of --hook-timeout at `clockedAt`. */
  readonly leftMs: number;
  readonly clockedAt: number;
}

/** The first and last failure of the latest streak. */
export interface StreakEnds {
  readonly first: number;
  readonly last: number;
}

export interface History {
  readonly runNumber: number;
  readonly recentRuns: readonly RunRecord[];
  readonly lastFailure: RunRecord | null;
  readonly streakEnds: StreakEnds | null;
}

export type Totals = Readonly<Record<Outcome, number>>;

export const FRESH_STREAK: Streak = { runs: 0, failures: 0, counted: 0, shortRuns: 0 };
export const NO_TOTALS: Totals = { clean: 0, failed: 0, recycled: 0 };
export const NO_TAILS: Tails = { stdout: '', stderr: '', hooks: '' };
export const NO_HISTORY: History = { runNumber: 0, recentRuns: [], lastFailure: null, streakEnds: null };
const RECENT_RUNS = 10;

export function withOutcome(totals: Totals, outcome: Outcome): Totals {
  return { ...totals, [outcome]: totals[outcome] + 1 };
}

/** `failureNumber` is the run's place in a streak of failures; 0 if it is no failure that anyone will look for. */
export function streakWith(streak: StreakEnds | null, run: number, failureNumber: number): StreakEnds | null {
  if (failureNumber === 0) return streak;
  return { first: failureNumber > 1 && streak ? streak.first : run, last: run };
}

export function withRun(history: History, record: RunRecord, failureNumber: number): History {
  return {
    runNumber: Math.max(history.runNumber, record.run),
    recentRuns: [...history.recentRuns.slice(1 - RECENT_RUNS), record],
    lastFailure: failureNumber > 0 ? record : history.lastFailure,
    streakEnds: streakWith(history.streakEnds, record.run, failureNumber),
  };
}

/** Whether the command has been started and has not exited. */
export function isLive(run: Run | null): run is Run & { stage: 'starting' | 'alive' } {
  return run?.stage === 'starting' || run?.stage === 'alive';
}

export function isRecycle(cause: Cause | null | undefined): cause is RecycleCause {
  return RECYCLE_CAUSES.includes(cause as RecycleCause);
}

export function isHang(cause: Cause | null | undefined): cause is HangCause {
  return HANG_CAUSES.includes(cause as HangCause);
}

export function printName({ program, instance }: InstanceName): string {
  return `${program}:${instance}`;
}
