// The keys of a [program:x] that are expanded anew for each of its processes. Each is expanded only when it is needed,
// so that a long command costs nothing where only a name is wanted. What `firstFailure` has passed does not throw.
import { toBytes, toText } from '../../values/bytes.ts';
import type { Recipe } from '../plan.ts';
import { BadValue } from '../../values/raw-setting.ts';
import { pythonWords } from '../../values/words.ts';
import { BadEntry, reading } from './bad-entry.ts';
import { parseEnvironment } from './environment.ts';
import { expand, expandConcealed, type Scope, withVariables } from './expand.ts';
import type { Entry } from './ini.ts';
import type { ProgramSection } from './plan.ts';

const NUMBER = '%(process_num)';
const VARIABLE = '%(ENV_';

type ScopeKeys = Pick<ProgramSection, 'names' | 'firstNumber' | 'variables' | 'environment'>;

function outerScope({ names, firstNumber, variables }: ScopeKeys, instance: number): Scope {
  return {
    names: { ...names, process_num: firstNumber + instance },
    variable: (name) => (Object.hasOwn(variables, name) ? variables[name] : undefined),
  };
}

function ownVariables(section: ScopeKeys, instance: number): ReadonlyMap<string, string> {
  const { environment } = section;
  if (!environment) return new Map();
  return reading(environment, () => parseEnvironment(expand(environment, outerScope(section, instance))));
}

/** With the program's own variables. */
export function processScope(section: ScopeKeys, instance: number): Scope {
  return withVariables(outerScope(section, instance), ownVariables(section, instance));
}

export function expandFor(section: ProgramSection, instance: number, entry: Entry): string {
  const scope = (entry.text.includes(VARIABLE) ? processScope : outerScope)(section, instance);
  return reading(entry, () => expand(entry, scope));
}

/** With `%(ENV_X)s` left in it. */
export function concealedFor(section: ProgramSection, instance: number, entry: Entry): string {
  return reading(entry, () => expandConcealed(entry, outerScope(section, instance)));
}

/** Whether the key can differ from one process to the next. */
export function isNumbered({ environment }: ProgramSection, { text }: Entry): boolean {
  return text.includes(NUMBER) || (text.includes(VARIABLE) && environment?.text.includes(NUMBER) === true);
}

/** supervisord has no second process without a number in its name. Ours, from `scale` or a range, gets one. */
export function nameOf(section: ProgramSection, instance: number, form: 'real' | 'concealed'): string {
  const { processName, names } = section;
  const suffix = instance === 0 || processName?.text.includes(NUMBER) ? '' : `_${instance}`;
  if (!processName) return names.program_name + suffix;
  return (form === 'real' ? expandFor : concealedFor)(section, instance, processName) + suffix;
}

export function directoryOf(section: ProgramSection, instance: number): string | null {
  return (section.directory && toText(expandFor(section, instance, section.directory))) || null;
}

export function wordsOf(section: ProgramSection, instance: number): readonly string[] {
  const text = expandFor(section, instance, section.command);
  return reading(section.command, () => {
    const words = pythonWords(text);
    if (!words[0]) throw new BadValue('is empty. Name a program');
    return words;
  });
}

/** `firstWords` are those of instance 0, if they are known. */
export function recipeOf(section: ProgramSection, instance: number, firstWords?: readonly string[]): Recipe {
  const serverUrl = section.ownServerUrl ?? section.serverUrl;
  const variables = new Map([
    ['SUPERVISOR_ENABLED', '1'],
    ...(serverUrl ? [['SUPERVISOR_SERVER_URL', toBytes(serverUrl)] as const] : []),
    ['SUPERVISOR_PROCESS_NAME', nameOf(section, instance, 'real')],
    ['SUPERVISOR_GROUP_NAME', String(section.names.group_name)],
    ...section.sharedEnvironment,
    ...ownVariables(section, instance),
  ]);
  return {
    arguments: firstWords && !isNumbered(section, section.command) ? firstWords : wordsOf(section, instance),
    variables: Array.from(variables, ([key, value]) => `${key}=${value}`),
    directory: directoryOf(section, instance),
  };
}

/** Two numbers with the same sign and as many digits are parsed alike wherever they are put. */
const shapeOf = (number: number): string => [8, 10, 16].map((base) => number.toString(base).replace(/\w/g, '0')).join();

/** The mistake, if any, that keeps one of the first `count` processes from being made. */
export function firstFailure(section: ProgramSection, count: number): BadEntry | null {
  const { firstNumber, stdout, stderr } = section;
  try {
    for (let instance = 0; instance < count; instance++) {
      if (instance > 0 && shapeOf(firstNumber + instance) === shapeOf(firstNumber + instance - 1)) continue;
      recipeOf(section, instance);
      for (const { file } of [stdout, stderr]) if (file) expandFor(section, instance, file);
    }
    return null;
  } catch (error) {
    if (!(error instanceof BadEntry)) throw error;
    return error;
  }
}
