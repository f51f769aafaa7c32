// What `reload` has to do to get from one plan to another. Where a value was written is no difference.
import { commandOf, logFilesOf, mostInstancesOf } from './instance-command.ts';
import { flagOf } from '../options/names.ts';
import { OPTION_KEYS, OPTIONS } from '../options/options.ts';
import type { Plan, Program } from './plan.ts';
import type { Resolved } from '../options/resolve.ts';
import type { ProgramSection, SupervisordPlan } from './supervisord/plan.ts';

/** The first four hold programs' names, and no name is in two. */
export interface Difference {
  readonly added: readonly string[];
  readonly removed: readonly string[];
  /** Only the number of instances, or its range, has changed. */
  readonly scaled: readonly string[];
  readonly changed: readonly string[];
  /** Changed settings of the supervisor: flags, and the keys and sections of a supervisord file. */
  readonly needsNewContainer: readonly string[];
}

const SUPERVISOR_KEYS = OPTION_KEYS.filter((key) => OPTIONS[key].scope === 'supervisor');

const SUPERVISORD_NAMES: Readonly<
  Record<Exclude<keyof SupervisordPlan, 'groups' | 'staysWhenIdle' | 'remembersPauses' | 'serverUrl'>, string>
> = {
  pidFile: 'pidfile',
  logFile: 'logfile',
  logLevel: 'loglevel',
  nodaemon: 'nodaemon',
  silent: 'silent',
  directory: 'directory',
  umask: 'umask',
  user: 'user',
  identifier: 'identifier',
  childLogDir: 'childlogdir',
  minFds: 'minfds',
  minProcs: 'minprocs',
  unixServer: '[unix_http_server]',
  inetServer: '[inet_http_server]',
};

function isEqual(one: unknown, other: unknown): boolean {
  if (typeof one !== 'object' || typeof other !== 'object' || !one || !other) return one === other;
  const keys = Object.keys(one);
  return (
    keys.length === Object.keys(other).length &&
    keys.every((key) => isEqual(Reflect.get(one, key), Reflect.get(other, key)))
  );
}

/** These are only for reports, or say how many instances there are. Every other field of a program is compared. */
const NOT_BEHAVIOUR: readonly (keyof Program)[] = [
  'label',
  'details',
  'filledTexts',
  'origins',
  'templates',
  'instances',
  'range',
];

/** These hold the places where they were written, so what they give each instance is compared in their stead. */
const EXPANDED: readonly (keyof ProgramSection)[] = [
  'names',
  'variables',
  'sharedEnvironment',
  'firstNumber',
  'command',
  'environment',
  'directory',
  'processName',
  'stdout',
  'stderr',
  'logPlaces',
  'ownServerUrl',
  'serverUrl',
  'secrets',
];

const without = (fields: object, keys: readonly string[]): object =>
  Object.fromEntries(Object.entries(fields).filter(([key]) => !keys.includes(key)));

/** All that a run depends on. Instances differ only by their numbers, so the first and one other stand for all. */
function behaviourOf(program: Program, lastInstance: number): unknown {
  const { settings, origins, section, startRefusal, dependsOn } = program;
  return {
    ...without(program, [...NOT_BEHAVIOUR, 'recipe']),
    settings: without(settings, [...SUPERVISOR_KEYS, 'instances']),
    section: section && without(section, EXPANDED),
    startRefusal: startRefusal !== null,
    dependsOn: dependsOn.map((each) => JSON.stringify(each)).toSorted(),
    // A stop signals a scheduled run only if the program names a signal.
    signalsScheduledRuns: settings.schedule !== null && origins.stopSignal !== undefined,
    instances: [0, lastInstance].map((instance) => {
      const command = commandOf(program, instance, null);
      return { ...command, variables: command.variables.toSorted(), logFiles: logFilesOf(program, instance) };
    }),
  };
}

/** Whether a run of one would do for the other. Their numbers of instances may differ. */
export function runsAlike(one: Program, other: Program): boolean {
  const last = Math.min(mostInstancesOf(one), mostInstancesOf(other)) - 1;
  return one === other || isEqual(behaviourOf(one, last), behaviourOf(other, last));
}

function changeOf(before: Program, after: Program): 'changed' | 'scaled' | null {
  if (!runsAlike(before, after)) return 'changed';
  return before.instances === after.instances && isEqual(before.range, after.range) ? null : 'scaled';
}

function supervisorChanges(before: Plan, after: Plan): readonly string[] {
  const flags = SUPERVISOR_KEYS.filter((key) => !isEqual(before.settings[key], after.settings[key])).map(flagOf);
  const [old, next] = [before.supervisord, after.supervisord];
  if (!old || !next) return old === next ? flags : [...flags, 'the kind of file'];
  const keys = Object.keys(SUPERVISORD_NAMES) as (keyof typeof SUPERVISORD_NAMES)[];
  return [...flags, ...keys.filter((key) => !isEqual(old[key], next[key])).map((key) => SUPERVISORD_NAMES[key])];
}

export function differenceOf(before: Plan, after: Plan): Difference {
  const old = new Map(before.programs.map((program) => [program.name, program]));
  const changes = new Map(
    after.programs.map((program) => {
      const earlier = old.get(program.name);
      return [program.name, earlier ? changeOf(earlier, program) : 'added'];
    }),
  );
  const namesWith = (change: string): readonly string[] =>
    [...changes.keys()].filter((name) => changes.get(name) === change);
  return {
    added: namesWith('added'),
    removed: [...old.keys()].filter((name) => !changes.has(name)),
    scaled: namesWith('scaled'),
    changed: namesWith('changed'),
    needsNewContainer: supervisorChanges(before, after),
  };
}

/** The plan that a reload puts in force: the programs that were read, under the supervisor's settings as they were. */
export function afterReload(before: Plan, read: Plan): Plan {
  const kept = (values: Readonly<Record<string, unknown>>): object =>
    Object.fromEntries(SUPERVISOR_KEYS.map((key) => [key, values[key]]));
  const withKept = <T extends Resolved>(each: T): T => ({
    ...each,
    settings: { ...each.settings, ...kept(before.settings) },
    origins: { ...each.origins, ...kept(before.origins) },
  });
  const { settings, origins, templates } = withKept(read);
  const supervisord = before.supervisord && { ...before.supervisord, groups: read.supervisord?.groups ?? [] };
  return { ...before, settings, origins, templates, supervisord, programs: read.programs.map(withKept) };
}
