export type Outcome = 'clean' | 'failed' | 'recycled';
export type RecycleCause = 'max-lifetime' | 'max-memory' | 'restart-on';
export type HangCause = 'timeout' | 'heartbeat-timeout' | 'silence-timeout' | 'health-cmd';
/** Why a run ended, where the command did not end by itself. */
export type Cause = RecycleCause | HangCause | 'before-run' | 'start' | 'stop' | 'vanished';
export type HookName = 'before-run' | 'after-run' | 'health-cmd';
export type TimerName = 'pause' | 'lifetime' | 'sample' | 'health' | 'hook' | 'kill' | 'slow-recycle';

export type Reason =
  | 'Completed'
  | 'Failed'
  | 'RetriesExhausted'
  | `ExitRule_${string}`
  | 'Stopped'
  | 'StopTimeout'
  | 'StartError'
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
  readonly memorySampledAt: number;
  readonly memorySamples: number;
  readonly blockedByReader: boolean;
}

export interface Run {
  readonly number: number;
  stage: 'preparing' | 'starting' | 'alive' | 'clearing';
  startedAt: number;
  startedAtWall: number;
  endedAt: number;
  exit: Exit | null;
  cause: Cause | null;
  /** The last signal that asked it to end. */
  askedWith: number | null;
  /** The stop from outside came before the command had ended. */
  interrupted: boolean;
  killed: boolean;
  /** A `--restart-on` signal came after the command had ended. */
  skipsDelay: boolean;
  failedChecks: number;
  watch: WatchClock | null;
}

export type Next = { readonly delayMs: number } | { readonly result: Result };

export type Phase =
  | { readonly name: 'new' }
  | { readonly name: 'waiting' }
  | { readonly name: 'running' }
  | { readonly name: 'after-run'; readonly next: Next }
  | { readonly name: 'held'; readonly result: Result }
  | { readonly name: 'finished'; readonly result: Result };

/** The counts that a fresh start resets. */
export interface Streak {
  readonly runs: number;
  readonly failures: number;
  /** The failures that count toward the cap. */
  readonly counted: number;
  readonly shortRuns: number;
}

export interface Stop {
  readonly signal: number;
  readonly atWall: number;
  readonly sawInterrupt: boolean;
  readonly killed: boolean;
  /** An internal error, if that is why we stop. */
  readonly error: string | null;
}

export interface Hook {
  readonly id: number;
  readonly name: HookName;
  readonly ending: 'timeout' | 'interrupt' | null;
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

export interface State {
  phase: Phase;
  run: Run | null;
  hook: Hook | null;
  stop: Stop | null;
  timers: Readonly<Partial<Record<TimerName, number>>>;
  nextId: number;
  streak: Streak;
  totals: Readonly<Record<Outcome, number>>;
  history: History;
  /** What the last run would make us exit with; null before there is one. */
  lastCode: number | null;
  everStarted: boolean;
  /** No run has shown, since the last failure, that the command works. */
  isUnproven: boolean;
  /** So much output waits for a reader that another run would only add to it. */
  congested: boolean;
  warned: readonly string[];
}

export const FRESH_STREAK: Streak = { runs: 0, failures: 0, counted: 0, shortRuns: 0 };
export const NO_TAILS: Tails = { stdout: '', stderr: '', hooks: '' };
export const NO_HISTORY: History = { runNumber: 0, recentRuns: [], lastFailure: null, streakEnds: null };
const RECENT_RUNS = 10;

export function initialState(history: History = NO_HISTORY): State {
  return {
    phase: { name: 'new' },
    run: null,
    hook: null,
    stop: null,
    timers: {},
    nextId: 1,
    streak: FRESH_STREAK,
    totals: { clean: 0, failed: 0, recycled: 0 },
    history,
    lastCode: null,
    everStarted: false,
    isUnproven: false,
    congested: false,
    warned: [],
  };
}

/** `failureNumber` is the run's place in a streak of failures; 0 if it is no failure that anyone will look for. */
export function withRun(history: History, record: RunRecord, failureNumber: number): History {
  const first = failureNumber > 1 && history.streakEnds ? history.streakEnds.first : record.run;
  return {
    runNumber: record.run,
    recentRuns: [...history.recentRuns.slice(1 - RECENT_RUNS), record],
    lastFailure: failureNumber > 0 ? record : history.lastFailure,
    streakEnds: failureNumber > 0 ? { first, last: record.run } : history.streakEnds,
  };
}

export function isRecycle(cause: Cause | null | undefined): cause is RecycleCause {
  return cause === 'max-lifetime' || cause === 'max-memory' || cause === 'restart-on';
}

export function isHang(cause: Cause | null | undefined): cause is HangCause {
  return cause === 'timeout' || cause === 'heartbeat-timeout' || cause === 'silence-timeout' || cause === 'health-cmd';
}
