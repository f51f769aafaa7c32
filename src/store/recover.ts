// What a supervisor takes over from the one that used the directory before it.
import { renameSync, statSync } from 'node:fs';
import type { KeptRun } from '../core/retention.ts';
import { type History, NO_HISTORY, type RunRecord, withRun } from '../core/instance/state.ts';
import { fromPublic } from '../report/status.ts';
import type { Warn } from '../runtime/ports.ts';
import { attempt } from '../system/errors.ts';
import type { Claim } from './claim.ts';
import { corruptPath, loggedRuns, logPath, statePath } from './layout.ts';
import { sizeOfLog } from './log-file.ts';
import { remove } from './safe-files.ts';
import type { HeldSuccess, Stored } from './state-file.ts';

export interface Inheritance {
  readonly history: History;
  readonly kept: readonly KeptRun[];
  readonly heldSuccess: HeldSuccess | null;
}

export const NO_INHERITANCE: Inheritance = { history: NO_HISTORY, kept: [], heldSuccess: null };

/** The state is saved a moment after a run starts, so a log may tell of a later run than the state does. */
function vanishedRun(directory: string, { status }: Stored, lastLogged: number): RunRecord | undefined {
  const run = Math.max(status.run, lastLogged);
  const savedStart = run === status.run ? status.runStartedAt : null;
  if (savedStart === null && run === status.run) return undefined;
  const startedAt = savedStart
    ? Date.parse(savedStart)
    : Math.round(attempt(() => statSync(logPath(directory, run)).mtimeMs) ?? 0);
  return { run, outcome: 'failed', exitCode: null, signal: null, startedAt, durationMs: 0, cause: 'vanished' };
}

export function recover({ directory, found }: Claim, warn: Warn): Inheritance {
  const logged = loggedRuns(directory);
  const sizes = new Map(logged.map((run) => [run, sizeOfLog(logPath(directory, run))]));
  const ours = logged.filter((run) => sizes.get(run) !== undefined);
  let history = NO_HISTORY;
  let records: readonly RunRecord[] = [];

  if (found.kind === 'corrupt') {
    attempt(() => renameSync(statePath(directory), corruptPath(directory)));
    warn(
      'state.corrupt',
      `${statePath(directory)} is corrupt. It is now ${corruptPath(directory)}, and the history and logs start afresh`,
    );
  } else if (found.kind === 'stored') {
    const { status, kept } = found.stored;
    const lastFailure = status.lastFailure && fromPublic(status.lastFailure);
    history = {
      runNumber: status.run,
      recentRuns: status.recentRuns.map(fromPublic),
      lastFailure,
      streakEnds: found.stored.streak,
    };
    records = kept.map(fromPublic);
    const vanished = vanishedRun(directory, found.stored, ours.at(-1) ?? 0);
    if (vanished) {
      history = withRun(history, vanished, history.streakEnds?.last === vanished.run - 1 ? 2 : 1);
      records = [...records, vanished];
    }
    if (vanished || (status.state !== 'finished' && status.state !== 'held')) {
      const when = vanished ? `during run ${vanished.run}` : `after run ${status.run}`;
      warn('supervisor.vanished', `the last supervisor vanished ${when}: SIGKILL, an OOM kill or a crash of the node`);
    }
  }

  for (const run of ours) if (!records.some((record) => record.run === run)) remove(logPath(directory, run));
  return {
    history: { ...history, runNumber: Math.max(history.runNumber, ours.at(-1) ?? 0) },
    kept: records.map((record) => ({ record, size: sizes.get(record.run) ?? 0 })),
    heldSuccess: found.kind === 'stored' ? found.stored.heldSuccess : null,
  };
}
