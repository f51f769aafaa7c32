// Reads the file again, and adds and removes groups. Each change is a reload of the core with a plan made here.
import { differenceOf } from '../../config/plan/difference.ts';
import type { Plan, Program } from '../../config/plan/plan.ts';
import { fault, type Value } from '../faults.ts';
import { groupOf, groupsOf } from '../processes.ts';
import type { StandIn } from '../stand-in.ts';
import { isAtRest } from '../tracked-process.ts';
import { hasGroup, processesIn } from './lookup.ts';

function programsIn(plan: Plan, group: string): readonly Program[] {
  return plan.programs.filter((program) => groupOf(program) === group);
}

function hasChanged(active: Plan, read: Plan, group: string): boolean {
  const only = (plan: Plan): Plan => ({ ...plan, programs: programsIn(plan, group) });
  const { added, removed, scaled, changed } = differenceOf(only(active), only(read));
  return [added, removed, scaled, changed].some((names) => names.length > 0);
}

type Pair = readonly [later: string, earlier: string];

function groupsByProgram({ programs }: Plan): ReadonlyMap<string, string> {
  return new Map(programs.map((program) => [program.name, groupOf(program)]));
}

/** Each pair is a group, and one that it depends on. */
function dependenciesIn(plan: Plan): readonly Pair[] {
  const groups = groupsByProgram(plan);
  return plan.programs.flatMap((each) =>
    each.dependsOn.map(({ program }) => [groupOf(each), groups.get(program) ?? groupOf(each)] as const),
  );
}

/** Each pair is a group, and one that must first give up a program to it. */
function movesBetween(active: Plan, read: Plan): readonly Pair[] {
  const groups = groupsByProgram(active);
  return read.programs.map((each) => [groupOf(each), groups.get(each.name) ?? groupOf(each)]);
}

/** By priority, except that the first of each pair comes after the second, as far as circles allow. */
function inOrder(plan: Plan, pairs: readonly Pair[]): readonly string[] {
  const groups = groupsOf(plan);
  const unplaced = new Set(groups);
  const visit = (group: string): readonly string[] => {
    if (!unplaced.delete(group)) return [];
    return [...pairs.flatMap(([later, earlier]) => (later === group ? visit(earlier) : [])), group];
  };
  return groups.flatMap(visit);
}

/** The groups that are new, that have changed, and that have gone. `supervisorctl update` keeps to each list's order. */
export function reloadConfig(standIn: StandIn): Value {
  const problems = standIn.reread();
  if (problems !== null) throw fault('CANT_REREAD', problems);
  const [active, read] = [standIn.supervisor.plan(), standIn.available];
  const before = inOrder(
    active,
    dependenciesIn(active).map(([dependent, needed]) => [needed, dependent]),
  );
  const after = inOrder(read, [...movesBetween(active, read), ...dependenciesIn(read)]);
  return [
    [
      after.filter((group) => !before.includes(group)),
      after.filter((group) => before.includes(group) && hasChanged(active, read, group)),
      before.filter((group) => !after.includes(group)),
    ],
  ];
}

async function use(standIn: StandIn, programs: readonly Program[], until: 'accepted' | 'done'): Promise<true> {
  const why = await standIn.order({ name: 'reload', plan: { ...standIn.supervisor.plan(), programs } }, until);
  if (why !== null) throw fault('FAILED', why);
  return true;
}

export function addGroup(standIn: StandIn, group: string): Promise<true> {
  const active = standIn.supervisor.plan();
  const added = programsIn(standIn.available, group);
  const isInFile = standIn.available.supervisord?.groups.some(({ name }) => name === group) === true;
  if (!isInFile) throw fault('BAD_NAME', group);
  if (hasGroup(standIn, group)) throw fault('ALREADY_ADDED', group);
  const twin = active.programs.find(({ name }) => added.some((program) => program.name === name));
  if (twin)
    throw fault(
      'FAILED',
      `the program ${twin.name} is still in the group ${groupOf(twin)}. Remove or update that first`,
    );
  return use(standIn, [...active.programs, ...added], 'accepted');
}

export function removeGroup(standIn: StandIn, group: string): Promise<true> {
  if (!processesIn(standIn, group).every(({ shownState }) => isAtRest(shownState))) throw fault('STILL_RUNNING', group);
  const left = standIn.supervisor.plan().programs.filter((program) => groupOf(program) !== group);
  return use(standIn, left, 'done');
}
