// Judges the programs together, and settles what needs a whole program in view.
import { toText } from '../values/bytes.ts';
import { mostInstancesOf, RUN_MARK, runFileOf, sharedRunFile } from './instance-command.ts';
import { LARGEST_FILE, MOST_INSTANCES } from '../values/limits.ts';
import type { Machine } from './machine.ts';
import type { Program } from './plan.ts';
import { variablesOf } from './run-variables.ts';
import { BadValue, type Findings } from '../values/raw-setting.ts';
import { findProgramContradictions } from '../options/reconcile.ts';
import type { Resolved } from '../options/resolve.ts';
import { inZoneOf } from '../values/schedule.ts';

const sum = (counts: readonly number[]): number => counts.reduce((total, count) => total + count, 0);

function checkSharedTotal(programs: readonly Program[], { settings, origins }: Resolved, findings: Findings): void {
  const { maxInstances } = settings;
  if (maxInstances === null) return;
  const where = origins.maxInstances ?? '';
  const minimums = programs.flatMap(({ range }) => range?.min ?? []);
  const least = sum(minimums);
  const starved = programs.find(({ range }) => range?.min === 0);
  if (minimums.length === 0) {
    findings.warning(where, 'has no effect without --instances MIN-MAX. Set that too');
  } else if (maxInstances < least) {
    const fix = `Use ${least + (starved ? 1 : 0)} or more, or lower a MIN`;
    findings.problem(where, `${maxInstances} is below the ${least} instances that the ranges have at least. ${fix}`);
  } else if (maxInstances === least && starved) {
    const why = `the other ranges' minimums take all ${least}, so ${starved.name} could never start`;
    findings.problem(where, `${why}. Use ${least + 1} or more, or lower a MIN`);
  }
}

/** A value at the top of a file may be meant for its larger programs. The smaller ones then need all their instances. */
function checkMinReady(programs: readonly Program[], findings: Findings): void {
  const fits = (program: Program): boolean =>
    program.settings.instances === 'cpus' || (program.settings.minReady ?? 0) <= mostInstancesOf(program);
  for (const program of programs.filter((each) => !fits(each))) {
    const where = program.origins.minReady ?? '';
    if (programs.some((other) => other.origins.minReady === where && fits(other))) continue;
    const most = mostInstancesOf(program);
    const has = `${program.name} has ${program.range ? 'at most ' : ''}${most} instance${most === 1 ? '' : 's'}`;
    findings.problem(
      where,
      `${program.settings.minReady} is out of range, since ${has}. Lower it, or raise --instances`,
    );
  }
}

function checkHeartbeat(program: Program, earlier: readonly Program[], findings: Findings): void {
  const where = program.origins.heartbeatFile;
  if (where === undefined) return;
  const shared = sharedRunFile('heartbeatFile', program, mostInstancesOf(program), earlier);
  if (shared) findings.problem(where, shared);
  else if (program.settings.overlap && runFileOf('heartbeatFile', program, 0, null)?.includes(RUN_MARK) === false) {
    const harm = `in an overlap two runs of ${program.name} share this file, so the new one would hide that the old one hangs`;
    findings.warning(where, `${harm}. Put ${RUN_MARK} in its name, and have each run touch its own`);
  }
}

function checkBusyFile(program: Program, earlier: readonly Program[], findings: Findings): void {
  const where = program.origins.busyFile;
  if (where === undefined) return;
  const shared = sharedRunFile('busyFile', program, mostInstancesOf(program), earlier);
  if (shared) findings.problem(where, shared);
  else if (program.settings.overlap && runFileOf('busyFile', program, 0, null)?.includes(RUN_MARK) === false) {
    const harm = `in an overlap two runs of ${program.name} would share this file, so a busy one could look idle`;
    findings.problem(where, `${harm}. Put ${RUN_MARK} in its name`);
  }
}

/** A schedule with no zone of its own is in that of the CRON_TZ or the TZ which its runs get. */
function withZone(program: Program, machine: Machine, findings: Findings): Program {
  const { settings, origins } = program;
  if (settings.schedule === null) return program;
  const variable = variablesOf(program, (name) => machine.variable(name));
  const name = variable('CRON_TZ') ? 'CRON_TZ' : 'TZ';
  const tz = variable(name);
  try {
    const schedule = inZoneOf(settings.schedule, tz && toText(tz), (path) => {
      const bytes = machine.isFile(path) ? machine.readFile(path, LARGEST_FILE) : undefined;
      return typeof bytes === 'string' ? undefined : bytes;
    });
    return { ...program, settings: { ...settings, schedule } };
  } catch (error) {
    if (!(error instanceof BadValue)) throw error;
    findings.problemOnce(origins.schedule ?? '', `${name} ${error.message}`);
    return program;
  }
}

/** `where` names the source of the programs, and `shared` has the supervisor's settings. */
export function completePrograms(
  programs: readonly Program[],
  shared: Resolved,
  where: string,
  machine: Machine,
  findings: Findings,
): readonly Program[] {
  const fixed = sum(programs.map(({ range, instances }) => (range ? 0 : instances)));
  const ranged = sum(programs.map(({ range }) => range?.max ?? 0));
  const total = fixed + Math.min(ranged, shared.settings.maxInstances ?? Infinity);
  if (total > MOST_INSTANCES) {
    const fix = `Use ${MOST_INSTANCES} at most${ranged > 0 ? ', or set --max-instances' : ''}`;
    findings.problem(where, `the programs ${ranged > 0 ? 'can reach' : 'have'} ${total} instances in all. ${fix}`);
    return [];
  }
  // A value that could not be read is at its default here, and would seem to be missing.
  if (findings.problemCount === 0) {
    for (const program of programs) findProgramContradictions(program, findings);
    checkSharedTotal(programs, shared, findings);
    checkMinReady(programs, findings);
  }
  for (const [index, program] of programs.entries()) {
    checkHeartbeat(program, programs.slice(0, index), findings);
    checkBusyFile(program, programs.slice(0, index), findings);
  }
  return programs.map((program) => withZone(program, machine, findings));
}
