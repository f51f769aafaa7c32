// Makes a program out of settings.
import { MOST_INSTANCES } from '../values/limits.ts';
import { DEFAULT_PRIORITY, type Program, type Recipe } from './plan.ts';
import type { Resolved } from '../options/resolve.ts';

export const NAME_PATTERN = /^\w[\w.@+-]{0,99}$/;
export const NAME_IS_ALL = 'is the TARGET that means every program. Rename it';

/** What decides the number of a program's instances, and whether they have numbers. */
export interface Sizing {
  readonly isPool: boolean;
  readonly countCpus: () => number;
}

/** A name is also a TARGET, a metric's label and a prefix. */
export function objectionToName(name: string): string | null {
  if (name === 'all') return NAME_IS_ALL;
  if (/^\d+$/.test(name)) return "would be taken for an instance's number. Put a letter in it";
  if (NAME_PATTERN.test(name)) return null;
  return 'cannot be used as a name. Use up to 100 ASCII letters, digits and "_", with ".", "-", "+" or "@" after the first';
}

export function sizeOf({ settings }: Resolved, { countCpus }: Sizing): Pick<Program, 'instances' | 'range'> {
  const { instances } = settings;
  if (instances === 'cpus') return { instances: Math.min(Math.ceil(countCpus()), MOST_INSTANCES), range: null };
  if (instances === null || typeof instances === 'number') return { instances: instances ?? 1, range: null };
  return { instances: instances.min, range: instances };
}

/** A program with no key but its command and its settings. */
export function plainProgram(name: string, resolved: Resolved, recipe: Recipe, sizing: Sizing): Program {
  return {
    ...resolved,
    ...sizeOf(resolved, sizing),
    name,
    label: null,
    priority: DEFAULT_PRIORITY,
    dependsOn: [],
    umask: null,
    redirectStderr: false,
    startsPaused: false,
    group: null,
    listener: null,
    startRefusal: null,
    recipe,
    envFiles: [],
    worker: null,
    filledTexts: [],
    replacesMarks: sizing.isPool,
    section: null,
    details: [],
  };
}
