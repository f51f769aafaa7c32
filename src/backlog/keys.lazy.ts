// The Redis keys of a program's backlog, for `check` and status. It loads no client.
import type { Program } from '../config/plan/plan.ts';
import { variablesOf as variablesOfRuns } from '../config/plan/run-variables.ts';
import { type Bytes, toText, valueOf } from '../system/launch.ts';
import type { Variable } from './kinds/kind.ts';
import { type Script, scriptOf } from './script.ts';

/** Reads the environment that the program's instances get. */
export function variablesOf(program: Program, environment: readonly Bytes[]): Variable {
  const ofRuns = variablesOfRuns(program, (name) => valueOf(environment, name));
  return (name) => {
    const value = ofRuns(name);
    return value === undefined ? undefined : toText(value);
  };
}

const printable = (key: string): string =>
  key.replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);

export function scriptFor(program: Program, environment: readonly Bytes[]): Script | null {
  const { backlog, backlogPrefix } = program.settings;
  const ofWorker = backlog?.kind === program.worker?.name ? program.worker?.keyPrefixes : null;
  const prefixes = backlogPrefix === null ? (ofWorker ?? null) : [backlogPrefix];
  return backlog && scriptOf(backlog, prefixes, variablesOf(program, environment));
}

export function keysOf(program: Program, environment: readonly Bytes[]): readonly string[] {
  return scriptFor(program, environment)?.keys.map(printable) ?? [];
}
