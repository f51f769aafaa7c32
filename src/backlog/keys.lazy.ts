// The Redis keys of a program's backlog, for `check` and status. It loads no client.
import { commandOf } from '../config/plan/instance-command.ts';
import type { Program } from '../config/plan/plan.ts';
import { type Bytes, toText, valueOf } from '../system/launch.ts';
import type { Variable } from './kinds/kind.ts';
import { scriptOf } from './script.ts';

/** Reads the environment that the program's instances get. */
export function variablesOf(program: Program, environment: readonly Bytes[]): Variable {
  return (name) => {
    const value = valueOf(commandOf(program, 0, null).variables, name) ?? valueOf(environment, name);
    return value === undefined ? undefined : toText(value);
  };
}

const printable = (key: string): string =>
  key.replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);

export function keysOf(program: Program, environment: readonly Bytes[]): readonly string[] {
  const { backlog, backlogPrefix } = program.settings;
  return backlog === null
    ? []
    : scriptOf(backlog, backlogPrefix, variablesOf(program, environment)).keys.map(printable);
}
