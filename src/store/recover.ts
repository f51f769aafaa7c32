// What a supervisor takes over from the one that used the directory before it. It deletes no log.
import {
  type History,
  NO_HISTORY,
  type RunIdentity,
  type RunRecord,
  type StreakEnds,
  withRun,
} from '../core/instance/state.ts';
import { instanceKey, type KeptRecord, type KeptRun } from '../core/retention.ts';
import { fromPublic } from '../report/status.ts';
import type { Warn } from '../runtime/ports.ts';
import { attempt } from '../system/errors.ts';
import { fs } from './fs.ts';
import { corruptPath, loggedRuns, logPath, statePath } from './layout.ts';
import { sizeOfLog } from './log-file.ts';
import { readState } from './state-file.ts';
import type { HeldSuccess, StartedRun, Stored, StoredRun } from './state-schema.ts';

export interface Inheritance {
  readonly history: History;
  /** In the order in which they ended. */
  readonly kept: readonly KeptRun[];
  readonly streaks: readonly StreakEnds[];
  readonly heldSuccess: HeldSuccess | null;
}

export const NO_INHERITANCE: Inheritance = { history: NO_HISTORY, kept: [], streaks: [], heldSuccess: null };

type Started = RunIdentity & { readonly startedAt: number };
type Records = Omit<Inheritance, 'kept'> & { readonly records: readonly KeptRecord[] };

const NO_END = { exitCode: null, signal: null, durationMs: 0 };

const parsed = <T extends { startedAt: string }>(run: T): Omit<T, 'startedAt'> & { startedAt: number } => ({
  ...run,
  startedAt: Date.parse(run.startedAt),
});

/** The state is saved a moment after a run starts, so the logs may tell of later runs than it does. */
function interruptedRuns({ status, pool }: Stored, logs: readonly Started[]): readonly Started[] {
  const single = status.runStartedAt === null ? [] : [{ run: status.run, startedAt: status.runStartedAt }];
  const saved: readonly Started[] = (pool?.running ?? single).map(parsed<StartedRun>);
  const begun = [...saved, ...logs.filter(({ run }) => run > status.run && !saved.some((each) => each.run === run))];
  const byInstance = new Map<string, readonly Started[]>();
  for (const run of begun.sort((one, other) => one.run - other.run)) {
    // A later run shows that the one before it had ended, unless runs may overlap.
    const earlier = pool?.overlap ? (byInstance.get(instanceKey(run)) ?? []) : [];
    byInstance.set(instanceKey(run), [...earlier.filter((each) => saved.includes(each)), run]);
  }
  return [...byInstance.values()].flat().sort((one, other) => one.run - other.run);
}

function fromStored(stored: Stored, logs: readonly Started[], warn: Warn): Records {
  const { status, streak, heldSuccess } = stored;
  const records: KeptRecord[] = stored.kept.map(parsed<StoredRun>);
  const streaks: StreakEnds[] = [...(stored.pool?.streaks ?? []), ...(streak ? [streak] : [])];
  let history: History = {
    runNumber: status.run,
    recentRuns: status.recentRuns.map(fromPublic),
    lastFailure: status.lastFailure && fromPublic(status.lastFailure),
    streakEnds: streak,
  };
  const interrupted = interruptedRuns(stored, logs);
  for (const run of interrupted) {
    const record: RunRecord = { ...run, ...NO_END, outcome: 'failed', cause: 'vanished' };
    const previous = records.findLast((each) => instanceKey(each) === instanceKey(run));
    const streakEnds = { first: streaks.find(({ last }) => last === previous?.run)?.first ?? run.run, last: run.run };
    history = { ...withRun(history, record, 1), runNumber: Math.max(history.runNumber, run.run), streakEnds };
    records.push(record);
    streaks.push(streakEnds);
  }
  const [first] = interrupted;
  if (first || (status.state !== 'finished' && status.state !== 'held')) {
    const during = interrupted.length > 1 ? `during ${interrupted.length} runs` : `during run ${first?.run}`;
    const when = first ? during : `after run ${status.run}`;
    warn('supervisor.vanished', `the last supervisor vanished ${when}: SIGKILL, an OOM kill or a crash of the node`);
  }
  return { history, records, streaks, heldSuccess };
}

function fromSalvaged({ kept, heldSuccess }: Pick<Stored, 'kept' | 'heldSuccess'>): Records {
  const records = kept.map(parsed<StoredRun>);
  let history = NO_HISTORY;
  for (const { outcome, ...rest } of records) {
    if (outcome !== 'unknown') history = withRun(history, { ...rest, outcome }, Number(outcome === 'failed'));
  }
  return { history, records, streaks: history.streakEnds ? [history.streakEnds] : [], heldSuccess };
}

function readRecords(directory: string, logs: readonly Started[], warn: Warn): Records {
  const found = attempt(() => readState(directory));
  if (found?.kind === 'stored') return fromStored(found.stored, logs, warn);
  if (found?.kind !== 'corrupt') return { ...NO_INHERITANCE, records: [] };
  attempt(() => fs.renameSync(statePath(directory), corruptPath(directory)));
  const what = `${statePath(directory)} is corrupt, and is now ${corruptPath(directory)}`;
  warn('state.corrupt', `${what}. The logs are kept, but how their runs ended may be lost`);
  return fromSalvaged(found.salvaged);
}

export function recover(directory: string, warn: Warn): Inheritance {
  const sizeOf = (run: RunIdentity): number | undefined => sizeOfLog(logPath(directory, run));
  const logs = loggedRuns(directory)
    .filter((run) => sizeOf(run) !== undefined)
    .map((run) => ({
      ...run,
      startedAt: Math.round(attempt(() => fs.lstatSync(logPath(directory, run)).mtimeMs) ?? 0),
    }));
  const { history, records, streaks, heldSuccess } = readRecords(directory, logs, warn);

  const known = new Map(records.map((record) => [record.run, record]));
  const unknown = logs
    .filter(({ run }) => !known.has(run))
    .map((run) => ({ ...run, ...NO_END, outcome: 'unknown' as const }));
  // When they ended is not known either, so they go before the runs that were interrupted.
  const all = [...known.values()];
  const interruptedFrom = all.findLastIndex(({ cause }) => cause !== 'vanished') + 1;
  const ordered = all.toSpliced(interruptedFrom, 0, ...unknown);
  return {
    history: { ...history, runNumber: ordered.reduce((most, { run }) => Math.max(most, run), history.runNumber) },
    kept: ordered.map((record) => ({ record, size: sizeOf(record) ?? 0 })),
    streaks,
    heldSuccess,
  };
}
