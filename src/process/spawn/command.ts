// What one instance runs: its arguments, environment and directory, and where execvp would look for it.
import { existsSync } from 'node:fs';
import { toBytes, toText } from '../../config/values/bytes.ts';
import { commandOf, differsByRun } from '../../config/plan/instance-command.ts';
import type { Program } from '../../config/plan/plan.ts';
import { type Bytes, valueOf } from '../../system/launch.ts';

export interface User {
  readonly name: string;
  readonly uid: number;
  readonly gid: number;
  readonly groups: readonly number[];
  readonly home: string;
  /** We are that user already, and could not change our groups anyway. */
  readonly isOurOwn: boolean;
}

export interface Command {
  readonly arguments: readonly Bytes[];
  readonly environment: readonly Bytes[];
  /** Its PATH is one of its program's own variables, which no report may show. */
  readonly hasOwnPath?: boolean;
  readonly directory?: string | null;
  readonly umask?: number | null;
  readonly user?: User | null;
}

export const HOOK_SHELL = '/bin/sh';
const DEFAULT_PATH = '/bin:/usr/bin';

const SHELLS: readonly string[] = ['sh', 'ash', 'bash', 'dash', 'zsh', 'fish', 'ksh', 'mksh', 'csh', 'tcsh'];

/** A login shell's name begins with a dash. */
export function isShell(program: string): boolean {
  const name = program.slice(program.lastIndexOf('/') + 1);
  return SHELLS.includes(name.startsWith('-') ? name.slice(1) : name);
}

export function candidatePaths({ arguments: [program = ''], environment }: Command): readonly Bytes[] {
  if (program === '' || program.includes('/')) return [program];
  const directories = (valueOf(environment, 'PATH') ?? DEFAULT_PATH).split(':');
  return directories.map((directory) => (directory === '' ? program : `${directory}/${program}`));
}

/** It ends before a space, or with the `=` of an assignment. */
function firstWordOf(text: string): string {
  const end = text.split('').findIndex((character) => character === '=' || character.trim() === '');
  return end < 0 ? text : text.slice(0, end + 1).trim();
}

/** For reports, which must not show arguments: not even those that were mistaken for part of the name. */
export function commandName(program: Program): string {
  if (program.label !== null) return program.label;
  const text = toText(commandOf(program, 0, null).arguments[0] ?? '');
  const firstWord = firstWordOf(text.trim());
  const path = firstWord === text || existsSync(text) ? text : firstWord;
  const name = path.slice(path.slice(0, -1).lastIndexOf('/') + 1);
  return name.slice(0, 100) || '""';
}

const nameOf = (entry: Bytes): Bytes => entry.split('=', 1)[0] ?? '';

export function withoutVariables(environment: readonly Bytes[], names: readonly string[]): readonly Bytes[] {
  const unwanted = new Set(names);
  return environment.filter((entry) => !unwanted.has(nameOf(entry)));
}

function withVariables(environment: readonly Bytes[], added: readonly Bytes[]): readonly Bytes[] {
  return added.length === 0 ? environment : withoutVariables(environment, added.map(nameOf)).concat(added);
}

function variablesOf({ name, home }: User, environment: readonly Bytes[]): readonly Bytes[] {
  const stale = ['USER', 'LOGNAME'].filter((variable) => valueOf(environment, variable) !== undefined);
  return [`HOME=${home}`, ...stale.map((variable) => `${variable}=${name}`)].map(toBytes);
}

/** For each of a program's env files, the `NAME=value` entries that it has now. */
export type ReadEnvFiles = (program: Program) => readonly (readonly Bytes[])[];

interface Surroundings {
  readonly environment: readonly Bytes[];
  readonly readEnvFiles: ReadEnvFiles;
  readonly isPool: boolean;
  readonly user: User | null;
}

/** By the number of the run. With no `$(RUNAGAIN_RUN)` and no env file, every run gets the same object. */
export type Commands = (run: number) => Command;

export function commandsOf(
  program: Program,
  instance: number,
  { environment, readEnvFiles, isPool, user }: Surroundings,
): Commands {
  const ofRun = (run: number): Command => {
    const { arguments: words, variables, directory } = commandOf(program, instance, run);
    const own = [...readEnvFiles(program), variables];
    const layers = [
      user && program.settings.userLogsIn ? variablesOf(user, environment) : [],
      ...own,
      isPool ? [toBytes(`RUNAGAIN_PROGRAM=${program.name}`), `RUNAGAIN_INSTANCE=${instance}`] : [],
    ];
    return {
      arguments: words,
      environment: layers.reduce(withVariables, environment),
      hasOwnPath: own.some((entries) => valueOf(entries, 'PATH') !== undefined),
      directory,
      umask: program.umask,
      user,
    };
  };
  if (differsByRun(program) || program.envFiles.length > 0) return ofRun;
  const first = ofRun(1);
  return () => first;
}
