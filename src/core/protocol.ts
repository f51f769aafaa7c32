// All that passes between the core and the world: events come in, effects go out. Those of one instance carry its slot.
import type { Program } from '../config/plan/plan.ts';
import type { WaitTarget } from '../config/values/wait-target.ts';
import type { ControlCommand, Reply } from './control.ts';
import type { Exit, InstanceName, Result, Tails, TimerName } from './instance/state.ts';
import type { ProcessView } from './instance/wrappers.ts';
import type { NamedProcess, Notice } from './notices.ts';

export interface Moment {
  /** Monotonic milliseconds. */
  readonly now: number;
  /** Milliseconds since 1970, for reports only. */
  readonly wall: number;
  /** From 0 up to 1. */
  readonly random: number;
}

export interface Sample {
  /** Bytes so far. Only their change means anything. */
  readonly printed: number;
  readonly taken: number;
  readonly pipeFull: boolean;
  /** Changes whenever the heartbeat file is touched; null if there is no such file. */
  readonly heartbeat: string | null;
}

/** What a run shows of its jobs at one moment. */
export interface ActivitySample {
  /** Null if that is not known. */
  readonly busy: boolean | null;
  /** How long it has been so, if its source tells. */
  readonly forMs?: number;
  /** A job of its has succeeded. */
  readonly hasFinishedJob?: boolean;
  /** It has confirmed that it takes no more jobs. */
  readonly isQuiet?: boolean;
  /** It moves due jobs into the queue for all the others, as the RQ worker with the scheduler's lock does. */
  readonly runsScheduler?: boolean;
}

export interface MemorySample {
  /** A cheap sample is an upper bound: it counts a shared page once for each process. */
  readonly exact: boolean;
  readonly runs: readonly { readonly slot: number; readonly bytes: number }[];
  /** The container's limit. */
  readonly limit: number | null;
  /** What runagain itself, and its logs on tmpfs, take of that limit. */
  readonly overhead: number;
}

/** Why the core wants to see a run's processes. */
export type Question =
  | { readonly about: 'stop-signal'; readonly signal: number; readonly skipIfSent: number | null }
  | { readonly about: 'stall'; readonly signal: number }
  | { readonly about: 'hang' };

export type Variables = Readonly<Record<string, string>>;
export type PoolTimerName = 'reconcile' | 'memory' | 'interrupt' | 'leftovers';

/** A `pause` or `resume` that is remembered across containers. */
export interface Pause {
  readonly program: string;
  /** Null for the whole program, at any size. */
  readonly instance: number | null;
  readonly paused: boolean;
}

/** A held success that is remembered across containers. */
export interface Success {
  readonly result: Result;
  /** The programs that had succeeded. Null if the release that stored it did not say. */
  readonly programs: readonly string[] | null;
}

export type InstanceEvent =
  | { readonly type: 'timer'; readonly name: TimerName; readonly id: number }
  | { readonly type: 'started'; readonly run: number }
  | { readonly type: 'exited'; readonly run: number; readonly exit: Exit }
  | { readonly type: 'cleared'; readonly tails: Tails; readonly congested: boolean; readonly hadLeftovers: boolean }
  | { readonly type: 'uncongested' }
  /** No process of the run could be told to go quiet. */
  | { readonly type: 'quietFailed'; readonly run: number }
  | { readonly type: 'sampled'; readonly run: number; readonly sample: Sample }
  | {
      readonly type: 'inspected';
      readonly run: number;
      readonly question: Question;
      readonly processes: readonly ProcessView[];
    }
  | { readonly type: 'probed'; readonly id: number; readonly down: readonly string[] }
  | { readonly type: 'hookEnded'; readonly id: number; readonly exitCode: number; readonly error?: string };

/** What becomes of a run's leftovers. Each time counts from the end of the run, and null is never. */
export interface Terms {
  /** Which are not asked to end. What a hook has left always is. */
  readonly spares: 'none' | 'outside-group' | 'all';
  readonly sparedLingerAfterMs: number | null;
  readonly askedLingerAfterMs: number | null;
  readonly killIgnoringAfterMs: number | null;
  /** For lingering ones. Until then, the instance's own timer is the deadline. */
  readonly killAfterMs: number | null;
}

/** Whose leftovers they are. They can outlive the slot, and the program too. */
export interface LeftBy {
  readonly program: Program;
  readonly instance: number;
  readonly run: number;
}

/** `isOverdue` says that they ignored the signal for too long, or reached the deadline of lingering ones. */
export interface SignalledLeftovers {
  readonly signal: number;
  readonly processes: readonly NamedProcess[];
  readonly isOverdue: boolean;
}

export type LeftoversEvent =
  | ({ readonly type: 'leftoversSignalled'; readonly of: LeftBy } & SignalledLeftovers)
  /** Comes just before their run's `cleared`. */
  | {
      readonly type: 'lingering';
      readonly of: LeftBy;
      readonly areSpared: boolean;
      readonly processes: readonly NamedProcess[];
    }
  | { readonly type: 'lingeringEnded'; readonly of: LeftBy };

export type PoolEvent =
  | LeftoversEvent
  | {
      readonly type: 'begin';
      readonly rememberedSuccess: Success | null;
      readonly pauses: readonly Pause[];
    }
  | { readonly type: 'signal'; readonly signal: number }
  | { readonly type: 'terminalHungUp' }
  /** The terminal has given the run this signal directly. */
  | { readonly type: 'keyPressed'; readonly signal: number }
  | {
      readonly type: 'command';
      readonly id: number;
      readonly command: ControlCommand;
      /** Why the machine cannot carry it out. */
      readonly obstacle: string | null;
    }
  /** Null while the backlog cannot be read. */
  | { readonly type: 'backlogRead'; readonly program: string; readonly jobs: number | null }
  | { readonly type: 'redisSeen'; readonly program: string; readonly url: string; readonly isUp: boolean }
  | { readonly type: 'due'; readonly program: string }
  /** Times that went by while the container was frozen, or as the clock was set forward. */
  | { readonly type: 'missed'; readonly program: string; readonly count: number }
  | { readonly type: 'nextDue'; readonly program: string; readonly wall: number }
  | { readonly type: 'poolTimer'; readonly name: PoolTimerName; readonly id: number }
  | { readonly type: 'memorySampled'; readonly sample: MemorySample }
  | { readonly type: 'activitySampled'; readonly runs: readonly Addressed<ActivitySample & { readonly run: number }>[] }
  | { readonly type: 'internalError'; readonly message: string };

export type InstanceEffect =
  /** Comes before any other effect of the slot. */
  | { readonly type: 'open'; readonly program: Program; readonly instance: number }
  /** Between runs: those that follow are this program's. */
  | { readonly type: 'adopt'; readonly program: Program }
  | { readonly type: 'close' }
  | { readonly type: 'spawn'; readonly run: number; readonly variables: Variables }
  /** `wake` also continues a stopped process, which could not act on the signal otherwise. */
  | { readonly type: 'signal'; readonly signal: number; readonly wake: boolean }
  /** Send each leftover the signal (null leaves them be), and answer with `cleared` once each has gone or lingers. */
  | { readonly type: 'clear'; readonly signal: number | null; readonly terms: Terms }
  | { readonly type: 'kill' }
  /** Tell the worker to take no more jobs. */
  | { readonly type: 'quiet'; readonly run: number }
  | { readonly type: 'sample'; readonly run: number }
  /** Answered with `inspected`, unless the run exits before `afterMs` have passed. */
  | { readonly type: 'inspect'; readonly run: number; readonly question: Question; readonly afterMs: number }
  | { readonly type: 'probe'; readonly id: number; readonly targets: readonly WaitTarget[] }
  | { readonly type: 'setTimer'; readonly name: TimerName; readonly id: number; readonly ms: number }
  | { readonly type: 'clearTimer'; readonly name: TimerName }
  | { readonly type: 'startHook'; readonly id: number; readonly command: string; readonly variables: Variables }
  | { readonly type: 'signalHook'; readonly id: number; readonly signal: number };

/** The instance that a notice is about. */
export interface Origin {
  readonly slot: number;
  readonly name: InstanceName;
}

export type PoolEffect =
  /** Deliver this program's readings, its times or the state of its Redis, in place of any earlier ones of that name. Null ends them. */
  | {
      readonly type: 'watch';
      readonly source: 'backlog' | 'schedule' | 'redis';
      readonly name: string;
      readonly program: Program | null;
    }
  /** Ask what this run left lingering to end, unless the signal is null. Of several deadlines, the earliest stands. */
  | {
      readonly type: 'endLingering';
      readonly run: number;
      readonly signal: number | null;
      readonly killAfterMs: number | null;
    }
  | { readonly type: 'setPoolTimer'; readonly name: PoolTimerName; readonly id: number; readonly ms: number }
  | { readonly type: 'clearPoolTimer'; readonly name: PoolTimerName }
  | { readonly type: 'sampleMemory'; readonly slots: readonly number[]; readonly exact: boolean }
  | { readonly type: 'sampleActivity'; readonly slots: readonly number[] }
  | { readonly type: 'notice'; readonly notice: Notice; readonly origin: Origin | null }
  /** `failedSlot` is the instance whose last output explains a failure. */
  | { readonly type: 'reply'; readonly id: number; readonly reply: Reply; readonly failedSlot?: number }
  | { readonly type: 'finish'; readonly result: Result };

export type Addressed<T> = T & { readonly slot: number };
export type Event = PoolEvent | Addressed<InstanceEvent>;
export type Effect = PoolEffect | Addressed<InstanceEffect>;
