// What `runagain status` prints.
import { printName } from '../core/instance/state.ts';
import { WHY_THIS_SIZE, whySurplus } from './backlog-words.ts';
import { printable } from './excerpt.ts';
import { listOf, mebibytes, roughly, summarizeEnd } from './phrases.ts';
import type { SettingsInForce } from './settings-in-force.ts';
import { fromPublic, type InstanceStatus, type PublicRun, type Status } from './status.ts';
import { table } from './table.ts';

type Row = readonly string[];

/** For each failing instance, as `PROGRAM:N`, the line of its last output that names the error. */
export type ErrorLines = readonly (readonly [instance: string, line: string])[];

const NOTHING = '-';
const MOST_COLUMNS = 100;

const span = (ms: number): string => roughly(Math.max(0, ms));

function doing({ hung, detail }: InstanceStatus): string {
  return hung ? 'hung' : detail;
}

function headline(status: Status, wall: number): string {
  const { state, reason, exitCode, run, runStartedAt, instances } = status;
  if (state === 'finished' && exitCode === null) return `finished: the supervisor was killed at run ${run}`;
  if (reason !== null) return `${state}: ${reason}, exit code ${exitCode}`;
  if (!status.live) return `not answering; last seen ${state} at run ${run}`;
  if (instances.length > 1) {
    const details = instances.map(doing);
    const counts = [...new Set(details)].map((one) => `${details.filter((each) => each === one).length} ${one}`);
    return `${state}: ${instances.length} instances (${counts.join(', ')})`;
  }
  if (runStartedAt !== null)
    return `${state}: run ${instances[0]?.run ?? run}, for ${span(wall - Date.parse(runStartedAt))}`;
  const [only] = instances;
  const word = only?.detail === 'finished' || only?.detail === 'failed' ? only.detail : state;
  return run === 0 ? `${word}, before the first run` : `${word}, after run ${run}`;
}

function nextStart(instance: InstanceStatus, wall: number): string {
  const { waitingFor, nextStartAt, detail, failed, dependsOn = [] } = instance;
  if (failed) return `on runagain start ${[...dependsOn.map(({ program }) => program), printName(instance)].join(' ')}`;
  if (detail === 'paused')
    return instance.notReady?.includes('autostart') ? `on runagain start ${instance.program}` : 'on runagain resume';
  const awaited = dependsOn.map(
    ({ program, condition }) => `${program} ${condition === 'ready' ? 'is ready' : 'has completed'}`,
  );
  if (awaited.length > 0) return `once ${awaited.join(' and ')}`;
  if (waitingFor) return `once ${waitingFor.join(', ')} ${waitingFor.length === 1 ? 'is' : 'are'} there`;
  if (nextStartAt === null) return NOTHING;
  return `in ${span(Date.parse(nextStartAt) - wall)}${detail === 'scheduled' ? `, at ${nextStartAt.replace('.000', '')}` : ''}`;
}

function lastSign({ heartbeatAgeMs, outputAgeMs, pid }: InstanceStatus): string {
  if (heartbeatAgeMs !== undefined) return `heartbeat ${span(heartbeatAgeMs)} ago`;
  return outputAgeMs === undefined || pid === null ? NOTHING : `output ${span(outputAgeMs)} ago`;
}

function job({ busy, busySince }: InstanceStatus, wall: number): string {
  if (!busySince) return NOTHING;
  return `${busy ? 'busy' : 'idle'} ${span(Math.round((wall - Date.parse(busySince)) / 1000) * 1000)}`;
}

function instanceRows(instances: readonly InstanceStatus[], wall: number): readonly Row[] {
  const uptime = (since: string | null): string => (since === null ? NOTHING : span(wall - Date.parse(since)));
  return instances.flatMap((instance) => {
    const { run, pid, memoryBytes, runStartedAt, consecutiveFailures, oldRun, earlierRuns = [] } = instance;
    const name = printName(instance);
    const memory = memoryBytes === null ? NOTHING : memoryBytes < 1024 * 1024 ? '<1Mi' : mebibytes(memoryBytes);
    const row = [name, doing(instance), job(instance, wall), String(run ?? NOTHING), String(pid ?? NOTHING), memory];
    const own = [
      ...row,
      uptime(runStartedAt),
      String(consecutiveFailures),
      nextStart(instance, wall),
      lastSign(instance),
    ];
    const older = (oldRun ? [oldRun, ...earlierRuns] : []).map((each) => {
      const known = [name, 'leaving', NOTHING, String(each.run), String(each.pid ?? NOTHING), NOTHING];
      return [...known, uptime(each.runStartedAt), NOTHING, NOTHING, NOTHING];
    });
    return [own, ...older];
  });
}

/** Instances that fail alike share a row. */
function errorTable({ instances }: Status, errorLines: ErrorLines): string {
  const lines = new Map(errorLines);
  const names = new Map<string, string[]>();
  for (const instance of instances) {
    const text = instance.hung ? `is being ended as hung, by --${instance.hung}` : lines.get(printName(instance));
    if (text !== undefined) names.set(text, [...(names.get(text) ?? []), printName(instance)]);
  }
  return section(
    ['INSTANCE', 'ERROR'],
    [...names].map(([text, alike]) => [listOf(alike), text]),
    null,
  );
}

function backlogTable({ programs = [], instances }: Status): string {
  const rows = programs.flatMap(({ program, backlog, wanted, min, max, why, surplus, keys }) => {
    const isKnown = instances.every((each) => each.program !== program || each.detail !== 'running' || each.busySince);
    const beyond = surplus ? `; ${whySurplus(surplus, isKnown)}` : '';
    const size = why === undefined ? [NOTHING, 'the size is fixed'] : [`${min}-${max}`, WHY_THIS_SIZE[why] + beyond];
    return backlog === undefined
      ? []
      : [[program, String(backlog ?? '?'), String(wanted), ...size, keys?.join(' ') || NOTHING]];
  });
  return section(['PROGRAM', 'BACKLOG', 'WANTED', 'RANGE', 'WHY', 'KEYS'], rows, null);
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
  return rows.length === 0 ? '' : `\n${table(shown, MOST_COLUMNS)}`;
}

export function statusText(status: Status, settings: SettingsInForce, errorLines: ErrorLines, wall: number): string {
  const { cleanExits, recycles, failures, consecutiveFailures, instances, state } = status;
  const summary = table(
    [
      ['State:', headline(status, wall)],
      ['Ready:', status.ready ? 'yes' : status.notReady && status.live ? `no: ${status.notReady}` : 'no'],
      ['Runs:', `${cleanExits} clean, ${recycles} recycled, ${failures} failed (${consecutiveFailures} in a row)`],
    ],
    MOST_COLUMNS,
  );
  const headings = ['INSTANCE', 'DOING', 'JOB', 'RUN', 'PID', 'MEMORY', 'UPTIME', 'FAILING', 'NEXT START', 'LAST SIGN'];
  const hidden = instances.some(({ busySince }) => busySince) ? null : headings.indexOf('JOB');
  const rows = section(headings, state === 'finished' ? [] : instanceRows(instances, wall), hidden);
  const tables = [errorTable(status, errorLines), backlogTable(status), runTable(status), settingsTable(settings)];
  return `${printable(summary + rows + tables.join(''))}\n`;
}
