import { roughly, summarizeEnd } from './phrases.ts';
import { fromPublic, type PublicRun, type Status } from './status.ts';
import { table } from './table.ts';

export const RUN_HEADINGS: readonly string[] = ['RUN', 'STARTED', 'LASTED', 'OUTCOME', 'CODE', 'DETAIL'];

export function runRow(run: PublicRun): readonly string[] {
  const known = run.exitCode !== null;
  const lasted = known ? roughly(run.durationMs) : '?';
  return [
    String(run.run),
    run.startedAt,
    lasted,
    run.outcome,
    String(run.exitCode ?? '?'),
    summarizeEnd(fromPublic(run)),
  ];
}

function headline(status: Status, wall: number): string {
  const { state, reason, exitCode, run, runStartedAt } = status;
  if (state === 'finished' && exitCode === null) return `finished: the supervisor was killed at run ${run}`;
  if (reason !== null) return `${state}: ${reason}, exit code ${exitCode}`;
  if (!status.live) return `not answering; last seen ${state} at run ${run}`;
  if (runStartedAt === null) return `${state}, after run ${run}`;
  return `${state}: run ${run}, for ${roughly(Math.max(0, wall - Date.parse(runStartedAt)))}`;
}

export function statusText(status: Status, wall: number): string {
  const { cleanExits, recycles, failures, consecutiveFailures, lastFailure, recentRuns } = status;
  const summary = table([
    ['State:', headline(status, wall)],
    ['Ready:', status.ready ? 'yes' : 'no'],
    ['Runs:', `${cleanExits} clean, ${recycles} recycled, ${failures} failed (${consecutiveFailures} in a row)`],
  ]);
  const olderFailure = lastFailure && !recentRuns.some(({ run }) => run === lastFailure.run) ? [lastFailure] : [];
  const runs = [...olderFailure, ...recentRuns];
  return runs.length === 0 ? summary : `${summary}\n${table([RUN_HEADINGS, ...runs.map(runRow)])}`;
}
