// What each instance of a program runs, and what it is called. All of it works for any number that `scale` can reach.
import { toText } from '../values/bytes.ts';
import type { InstanceCommand, Plan, Program, Recipe } from './plan.ts';
import { logTargetOf } from './supervisord/log-files.ts';
import type { LogTargets } from './supervisord/plan.ts';
import * as processes from './supervisord/processes.ts';

export type { LogTargets, LogTarget } from './supervisord/plan.ts';

export const INSTANCE_MARK = '$(RUNAGAIN_INSTANCE)';
export const RUN_MARK = '$(RUNAGAIN_RUN)';

function filler({ replacesMarks }: Program, instance: number, run: number | null): (text: string) => string {
  return (text) => {
    if (!replacesMarks || !text.includes('$(')) return text;
    const filled = text.replaceAll(INSTANCE_MARK, String(instance));
    return run === null ? filled : filled.replaceAll(RUN_MARK, String(run));
  };
}

/** A file through which a run tells runagain how it is doing. */
export type RunFile = 'heartbeatFile' | 'busyFile';

/** `run` is the run's number. Null leaves `$(RUNAGAIN_RUN)` as it is, for what is about no one run. */
export function runFileOf(key: RunFile, program: Program, instance: number, run: number | null): string | null {
  const { settings, section, recipe } = program;
  const path = settings[key];
  if (path === null) return null;
  const directory = section ? processes.directoryOf(section, instance) : recipe.directory;
  const prefix = directory === null || path.startsWith('/') ? '' : `${directory}/`;
  return filler(program, instance, run)(prefix + path);
}

/** `run` is as for `runFileOf`. */
export function commandOf(program: Program, instance: number, run: number | null): InstanceCommand {
  const { section, recipe: first } = program;
  const recipe: Recipe = section && instance > 0 ? processes.recipeOf(section, instance, first.arguments) : first;
  const heartbeatFile = runFileOf('heartbeatFile', program, instance, run);
  if (!program.replacesMarks) return { ...recipe, heartbeatFile };
  const fill = filler(program, instance, run);
  return {
    arguments: recipe.arguments.map(fill),
    variables: recipe.variables.map(fill),
    directory: recipe.directory && fill(recipe.directory),
    heartbeatFile,
  };
}

/** If not, every run of an instance has the same words, variables and directory. */
export function differsByRun({ replacesMarks, recipe }: Program): boolean {
  const hasMark = (text: string): boolean => text.includes(RUN_MARK);
  return (
    replacesMarks &&
    (recipe.arguments.some(hasMark) || recipe.variables.some(hasMark) || hasMark(recipe.directory ?? ''))
  );
}

/** supervisord's name for the instance, with `%(ENV_X)s` left in it, for reports. */
export function processNameOf({ section }: Program, instance: number): string | null {
  return section && toText(processes.nameOf(section, instance, 'concealed'));
}

/** The name that supervisord's clients and listeners know. */
export function realProcessNameOf({ section }: Program, instance: number): string | null {
  return section && toText(processes.nameOf(section, instance, 'real'));
}

const PLAIN_STREAMS: LogTargets = {
  stdout: { kind: 'stdout', written: null, events: false },
  stderr: { kind: 'stderr', written: null, events: false },
};

export function logFilesOf({ section }: Program, instance: number): LogTargets {
  if (!section) return PLAIN_STREAMS;
  return { stdout: logTargetOf(section, instance, 'stdout'), stderr: logTargetOf(section, instance, 'stderr') };
}

/** Takes out of a message a user, a path or a command name that came from `${X}` or `%(ENV_X)s`. */
export function conceal({ section, filledTexts, settings, templates }: Program, message: string): string {
  const shown = new Map([...(section?.secrets ?? []), ...filledTexts]);
  const { user } = settings;
  if (user && templates?.user) for (const text of [user, ...user.split(':')]) shown.set(text, templates.user);
  if (shown.size === 0) return message;
  const texts = [...shown.keys()].toSorted((one, other) => other.length - one.length);
  const choices = texts.map((text) => text.replace(/\W/g, '\\$&')).join('|');
  return message.replace(new RegExp(`(?<!\\w)(?:${choices})(?!\\w)`, 'g'), (text) => shown.get(text) ?? '');
}

/** Empty if each run has a file of its own, since no two runs have one number. */
function runFiles(key: RunFile, program: Program, count: number): readonly string[] {
  if (program.settings[key] === null) return [];
  const paths = Array.from({ length: count }, (_each, instance) => runFileOf(key, program, instance, null) ?? '');
  return paths.filter((path) => !path.includes(RUN_MARK)).map((path) => path.replace(/^(\.\/+)+|(?<=\/)(\.?\/)+/g, ''));
}

export const mostInstancesOf = ({ range, instances }: Pick<Program, 'range' | 'instances'>): number =>
  range?.max ?? instances;

const IF_SHARED: Readonly<Record<RunFile, readonly [file: string, harm: string]>> = {
  heartbeatFile: ['heartbeat file', 'so a hung one would go unnoticed'],
  busyFile: ['busy file', 'so a busy one could look idle'],
};

/** Says so, with the fix, if `count` instances would share this file with each other or with `others`. */
export function sharedRunFile(
  key: RunFile,
  program: Program,
  count: number,
  others: readonly Program[],
): string | null {
  const paths = runFiles(key, program, count);
  const files = new Set(paths);
  if (files.size === 0) return null;
  const [noun, harm] = IF_SHARED[key];
  if (files.size < paths.length) {
    const fix = `Put ${INSTANCE_MARK} in its name, and have each run touch its own`;
    return `${count} instances of ${program.name} would share one ${noun}, ${harm}. ${fix}`;
  }
  const other = others.find((each) => runFiles(key, each, mostInstancesOf(each)).some((file) => files.has(file)));
  return other ? `${other.name} and ${program.name} would share a ${noun}, ${harm}. Give each its own` : null;
}

/** Why the program cannot have this many instances, with the fix; null if it can. */
export function objectionTo(plan: Pick<Plan, 'programs'>, program: Program, count: number): string | null {
  const failure = program.section && processes.firstFailure(program.section, count);
  if (failure) return `${failure.where}: ${failure.message}`;
  const others = plan.programs.filter(({ name }) => name !== program.name);
  return sharedRunFile('heartbeatFile', program, count, others) ?? sharedRunFile('busyFile', program, count, others);
}
