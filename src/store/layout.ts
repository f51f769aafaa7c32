// The names in a state directory. All start with "runagain.", since a named directory may hold the user's files too.
import { readdirSync } from 'node:fs';
import { attempt } from '../system/errors.ts';

export const statePath = (directory: string): string => `${directory}/runagain.json`;
export const lockPath = (directory: string): string => `${directory}/runagain.lock`;
export const scratchPath = (directory: string): string => `${directory}/runagain.tmp`;
export const corruptPath = (directory: string): string => `${directory}/runagain.corrupt`;
export const logPath = (directory: string, run: number): string => `${directory}/runagain.${run}.log`;

/** The runs that have a file by a log's name, oldest first. */
export function loggedRuns(directory: string): readonly number[] {
  const names = attempt(() => readdirSync(directory)) ?? [];
  const runs = names.flatMap((name) => /^runagain\.([1-9]\d{0,14})\.log$/.exec(name)?.[1] ?? []);
  return runs.map(Number).sort((one, other) => one - other);
}
