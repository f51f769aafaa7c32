// The variables that a program's runs get. A program's `environment` beats its env files, which beat the container's.
import type * as EnvFileReader from '../sources/env-file.lazy.ts';
import type { Resolved } from '../options/resolve.ts';
import type { Findings } from '../values/raw-setting.ts';
import type { Machine } from './machine.ts';
import type { EnvFile, Program } from './plan.ts';

/** Names and values are latin1 strings, one character a byte. */
export type Lookup = (name: string) => string | undefined;

export const entriesOf = (values: EnvFileReader.EnvFileReading['values']): readonly string[] =>
  Array.from(values, ([name, value]) => `${name}=${value}`);

/** A relative path is inside `directory`, or else the directory that runagain started in. */
export function readEnvFiles(
  { settings, origins }: Resolved,
  directory: string | null,
  machine: Machine,
  findings: Findings,
): readonly EnvFile[] {
  const where = origins.envFile ?? '';
  return settings.envFile.map((written) => {
    const path = directory === null || written.startsWith('/') ? written : `${directory}/${written}`;
    const reading = machine.readEnvFile(path);
    if (typeof reading === 'string') {
      findings.problemOnce(where, `cannot read ${written}: ${reading}`);
      return { path, variables: [] };
    }
    for (const doubt of reading.doubts) findings.warning(written, doubt);
    return { path, variables: entriesOf(reading.values) };
  });
}

/** Looks among `NAME=value` entries, of which the last wins, and then in `outer`. */
export function lookupIn(entries: readonly string[], outer: Lookup): Lookup {
  return (name) => entries.findLast((entry) => entry.startsWith(`${name}=`))?.slice(name.length + 1) ?? outer(name);
}

export const entriesOfFiles = (files: readonly EnvFile[]): readonly string[] =>
  files.flatMap(({ variables }) => variables);

/** As they were when the settings were read. `container` has runagain's own variables. */
export function variablesOf({ envFiles, recipe }: Pick<Program, 'envFiles' | 'recipe'>, container: Lookup): Lookup {
  return lookupIn([...entriesOfFiles(envFiles), ...recipe.variables], container);
}
