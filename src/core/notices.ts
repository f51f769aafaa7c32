import type { Why } from './backlog/demand.ts';
import type { HangCause, HookName, RecycleCause, Result, RunRecord, StreakEnds, Tails } from './instance/state.ts';
import type { ReasonForTerm } from './instance/wrappers.ts';

export interface NamedProcess {
  readonly pid: number;
  readonly name: string;
}

interface OfLeftovers {
  readonly run: number;
  readonly processes: readonly NamedProcess[];
}

/** `repeats` counts the like ones that were not told, of which this is the last. It is 0 for one that is told at once. */
export interface LeftoversEnded extends OfLeftovers {
  readonly event: 'leftover.ended';
  readonly signal: number;
  readonly repeats: number;
}

/** Something worth telling the user. */
export type Notice =
  | { readonly event: 'run.started' | 'run.ready' | 'run.stopping'; readonly run: number }
  | {
      readonly event: 'run.ended';
      readonly record: RunRecord;
      readonly delayMs: number | null;
      readonly tails: Tails;
      readonly streak: StreakEnds | null;
    }
  | { readonly event: 'run.recycling'; readonly run: number; readonly cause: RecycleCause }
  | { readonly event: 'run.hung'; readonly run: number; readonly cause: HangCause; readonly isBufferedPython: boolean }
  | { readonly event: 'run.killing'; readonly run: number; readonly onlyLeftovers: boolean }
  | { readonly event: 'output.congested' }
  | { readonly event: 'recycle.slow'; readonly run: number }
  | LeftoversEnded
  | ({ readonly event: 'leftover.lingers' | 'leftover.crowded'; readonly areSpared: boolean } & OfLeftovers)
  | ({ readonly event: 'leftover.awaited' } & OfLeftovers)
  | { readonly event: 'spin' }
  | { readonly event: 'command.daemonises' }
  | { readonly event: 'signal.replaced'; readonly signal: number; readonly reason: ReasonForTerm }
  | {
      readonly event: 'stop.stalled';
      readonly signal: number;
      readonly processes: readonly { readonly pid: number; readonly name: string }[];
    }
  | { readonly event: 'memory.atStart'; readonly used: number; readonly limit: number }
  | { readonly event: 'memory.markLowered'; readonly mark: number; readonly limit: number; readonly overhead: number }
  | { readonly event: 'hook.failed'; readonly hook: HookName; readonly exitCode: number; readonly error?: string }
  | { readonly event: 'wait.started' | 'wait.ended'; readonly targets: readonly string[] }
  | { readonly event: 'redis.down' | 'redis.up'; readonly program: string; readonly redis: string }
  | { readonly event: 'stopping'; readonly signal: number }
  | { readonly event: 'stop.waiting'; readonly instances: readonly string[] }
  /** Both are about a restart that a signal asked for, which has nobody to answer to. */
  | { readonly event: 'restart.stopped' | 'restart.refused'; readonly why: string }
  | { readonly event: 'overlap.abandoned'; readonly run: number }
  | {
      readonly event: 'pool.resized';
      readonly program: string;
      readonly from: number;
      readonly to: number;
      readonly backlog: number | null;
      readonly why: Why;
    }
  | {
      readonly event: 'schedule.skipped';
      readonly program: string;
      readonly count: number;
      readonly why: 'running' | 'waiting' | 'missed';
    }
  | { readonly event: 'held' | 'instance.finished'; readonly result: Result };
