// What `runagain status` prints.
import { printName } from '../core/pool/state.ts';
import { printable } from './excerpt.ts';
import { mebibytes, roughly, summarizeEnd } from './phrases.ts';
import type { SettingsInForce } from './settings-in-force.ts';
import { fromPublic, type InstanceStatus, type PublicRun, type Status } from './status.ts';
import { table } from './table.ts';

type Row = readonly string[];

const NOTHING = '-';

const span = (ms: number): string => roughly(Math.max(0, ms));

function headline(status: Status, wall: number): string {
  const { state, reason, exitCode, run, runStartedAt, instances } = status;
  if (state === 'finished' && exitCode === null) return `finished: the supervisor was killed at run ${run}`;
  if (reason !== null) return `${state}: ${reason}, exit code ${exitCode}`;
  if (!status.live) return `not answering; last seen ${state} at run ${run}`;
  if (instances.length > 1) {
    const details = instances.map(({ detail }) => detail);
    const counts = [...new Set(details)].map((one) => `${details.filter((each) => each === one).length} ${one}`);
    return `${state}: ${instances.length} instances (${counts.join(', ')})`;
  }
  if (runStartedAt === null) return run === 0 ? `${state}, before the first run` : `${state}, after run ${run}`;
  return `${state}: run ${run}, for ${span(wall - Date.parse(runStartedAt))}`;
}

function nextStart({ waitingFor, nextStartAt, detail }: InstanceStatus, wall: number): string {
  if (detail === 'paused') return 'on runagain resume';
  if (waitingFor) return `once ${waitingFor.join(', ')} ${waitingFor.length === 1 ? 'is' : 'are'} there`;
  return nextStartAt === null ? NOTHING : `in ${span(Date.parse(nextStartAt) - wall)}`;
}

function instanceRows(instances: readonly InstanceStatus[], wall: number): readonly Row[] {
  return instances.map((instance) => {
    const { detail, run, pid, memoryBytes, runStartedAt, consecutiveFailures } = instance;
    return [
      printName(instance),
      detail,
      String(run ?? NOTHING),
      String(pid ?? NOTHING),
      memoryBytes === null ? NOTHING : memoryBytes < 1024 * 1024 ? '<1Mi' : mebibytes(memoryBytes),
      runStartedAt === null ? NOTHING : span(wall - Date.parse(runStartedAt)),
      String(consecutiveFailures),
      nextStart(instance, wall),
    ];
  });
}

function runRow(run: PublicRun): Row {
  const { program, instance = 0 } = run;
  return [
    String(run.run),
    program === undefined ? NOTHING : printName({ program, instance }),
    run.startedAt,
    run.exitCode === null ? '?' : roughly(run.durationMs),
    run.outcome,
    String(run.exitCode ?? '?'),
    summarizeEnd(fromPublic(run)),
  ];
}

function settingsTable(settings: SettingsInForce): string {
  const rows = settings.map(({ program, flag, value }) => [program ?? '(all)', flag, value.replaceAll('\n', ' ')]);
  return section(['PROGRAM', 'SETTING', 'VALUE'], rows, settings.some(({ program }) => program !== null) ? null : 0);
}

function runTable({ lastFailure, recentRuns }: Status): string {
  const olderFailure = lastFailure && !recentRuns.some(({ run }) => run === lastFailure.run) ? [lastFailure] : [];
  const runs = [...olderFailure, ...recentRuns];
  const headings = ['RUN', 'INSTANCE', 'STARTED', 'LASTED', 'OUTCOME', 'CODE', 'DETAIL'];
  return section(headings, runs.map(runRow), runs.some(({ program }) => program !== undefined) ? null : 1);
}

function section(headings: Row, rows: readonly Row[], hiddenColumn: number | null): string {
  const shown = [headings, ...rows].map((row) => row.filter((_cell, column) => column !== hiddenColumn));
  return rows.length === 0 ? '' : `\n${table(shown)}`;
}

export function statusText(status: Status, settings: SettingsInForce, wall: number): string {
  const { cleanExits, recycles, failures, consecutiveFailures, instances, state } = status;
  const summary = table([
    ['State:', headline(status, wall)],
    ['Ready:', status.ready ? 'yes' : 'no'],
    ['Runs:', `${cleanExits} clean, ${recycles} recycled, ${failures} failed (${consecutiveFailures} in a row)`],
  ]);
  const headings = ['INSTANCE', 'DOING', 'RUN', 'PID', 'MEMORY', 'UPTIME', 'FAILING', 'NEXT START'];
  const doing = section(headings, state === 'finished' ? [] : instanceRows(instances, wall), null);
  return `${printable(summary + doing + settingsTable(settings) + runTable(status))}\n`;
}
