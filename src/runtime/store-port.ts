// What the runtime needs from store/.
import type { Plan } from '../config/plan/plan.ts';
import type { RunIdentity, RunRecord, StreakEnds } from '../core/instance/state.ts';
import type { Pause, Success } from '../core/protocol.ts';
import type { Status } from '../report/status.ts';
import type { RunLog } from './output-port.ts';

/** All that is saved of the supervisor's state. */
export interface Snapshot {
  /** As it is now, after any reload. */
  readonly plan: Plan;
  readonly status: Status;
  /** The latest streak of failures of any instance. */
  readonly streak: StreakEnds | null;
  /** The success that a named directory is to remember. */
  readonly success: Success | 'as before' | null;
  /** The runs that have begun and not ended. With `--overlap`, an instance may have two. */
  readonly running: readonly (RunIdentity & { readonly startedAt: number })[];
  /** Where `pause` and `resume` have made an instance differ from how its program starts. */
  readonly pauses: readonly Pause[];
}

export interface Archive {
  openLog(run: RunIdentity): RunLog | null;
  /** `extra` is output that did not come through the run's own pipes. `streak` is the latest of the run's instance. */
  closeLog(record: RunRecord, extra: string, streak: StreakEnds | null): void;
  /** Called after each start and each end. */
  prune(): void;
  /** Returns why the snapshot's pauses could not be saved. Null if they were, or if no directory is named. */
  save(snapshot: Snapshot): string | null;
  /** The most memory that the kept logs may come to hold: 0 unless they are on tmpfs. It opens the directory. */
  tmpfsBytes(): number;
}

export interface TerminationFile {
  /** Whether the file holds anything that must go before a new run. */
  needsReset(): boolean;
  /** `compose` is given what the command wrote there itself; `reset` drops that. */
  write(compose: (commandMessage: string) => string, reset: boolean): void;
  close(): void;
}
