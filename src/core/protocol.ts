// All that passes between the core and the world: events come in, effects go out.
import type { Exit, HangCause, HookName, RecycleCause, Result, RunRecord, Tails, TimerName } from './instance/state.ts';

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
  readonly memory: { readonly used: number; readonly limit: number } | null;
}

export type Event =
  | { readonly type: 'begin'; readonly rememberedSuccess: Result | null }
  | { readonly type: 'signal'; readonly signal: number }
  | { readonly type: 'timer'; readonly name: TimerName; readonly id: number }
  | { readonly type: 'started'; readonly run: number }
  | { readonly type: 'exited'; readonly run: number; readonly exit: Exit }
  | { readonly type: 'cleared'; readonly tails: Tails; readonly congested: boolean }
  | { readonly type: 'uncongested' }
  | { readonly type: 'sampled'; readonly run: number; readonly sample: Sample }
  | { readonly type: 'hookEnded'; readonly id: number; readonly exitCode: number; readonly error?: string }
  | { readonly type: 'keyPressed'; readonly signal: number }
  | { readonly type: 'internalError'; readonly message: string };

export type Variables = Readonly<Record<string, string>>;

/** Something worth telling the user. */
export type Notice =
  | { readonly event: 'run.started'; readonly run: number }
  | { readonly event: 'run.ended'; readonly record: RunRecord; readonly delayMs: number | null; readonly tails: Tails }
  | { readonly event: 'run.recycling'; readonly run: number; readonly cause: RecycleCause }
  | { readonly event: 'run.hung'; readonly run: number; readonly cause: HangCause }
  | { readonly event: 'run.killing'; readonly run: number; readonly onlyLeftovers: boolean }
  | { readonly event: 'output.congested' }
  | { readonly event: 'recycle.slow'; readonly run: number }
  | { readonly event: 'spin' }
  | { readonly event: 'memory.atStart'; readonly used: number; readonly limit: number }
  | { readonly event: 'hook.failed'; readonly hook: HookName; readonly exitCode: number; readonly error?: string }
  | { readonly event: 'stopping'; readonly signal: number }
  | { readonly event: 'held'; readonly result: Result };

export type Effect =
  | { readonly type: 'spawn'; readonly run: number; readonly variables: Variables }
  /** `wake` follows the signal with SIGCONT, which a stopped process needs in order to act on it. */
  | { readonly type: 'signal'; readonly signal: number; readonly wake: boolean }
  /** Send each leftover the signal (null leaves them be), and answer with `cleared` once none is left. */
  | { readonly type: 'clear'; readonly signal: number | null }
  | { readonly type: 'kill' }
  | { readonly type: 'sample'; readonly run: number; readonly memory: boolean }
  | { readonly type: 'setTimer'; readonly name: TimerName; readonly id: number; readonly ms: number }
  | { readonly type: 'clearTimer'; readonly name: TimerName }
  | { readonly type: 'startHook'; readonly id: number; readonly command: string; readonly variables: Variables }
  | { readonly type: 'signalHook'; readonly id: number; readonly signal: number }
  | { readonly type: 'notice'; readonly notice: Notice }
  | { readonly type: 'finish'; readonly result: Result };
