// A runagain that is started where one is running already is often a guess at a subcommand, and must do no harm.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { nearest } from '../config/values/nearest.ts';
import { quote } from '../config/values/raw-setting.ts';
import { isSubcommand, SUBCOMMAND_NAMES } from '../config/subcommands.ts';
import { namesHere, tagIn } from '../control/sockets.ts';
import { attempt } from '../system/errors.ts';
import { toText } from '../system/launch.ts';
import type { Invocation } from '../cli/settings.ts';

const neighbours = (): readonly string[] => (process.pid === 1 ? [] : namesHere());

/** What those who know supervisorctl, pm2 or Docker type, where the nearest spelling would mislead. */
const CALLED_HERE: ReadonlyMap<string, string> = new Map([
  ['ps', 'status'],
  ['ls', 'status'],
  ['list', 'status'],
  ['top', 'status'],
  ['tail', 'logs'],
  ['kill', 'signal'],
  ['reread', 'reload --dry-run'],
  ['update', 'reload'],
]);

/** Why nothing is to run, if a supervisor is running and these words may have been meant for it. */
export function mistakenWordIn({ flags, command }: Invocation, wordCount: number): string | null {
  const [word] = command.arguments;
  // With no words at all, an inherited RUNAGAIN_CONFIG would start every program a second time.
  const isDoubtful = word === undefined ? wordCount === 0 : !flags.hasSeparator && !word.includes('/');
  if (!isDoubtful || neighbours().length === 0) return null;
  if (word === undefined) return 'a supervisor is running here already. See runagain status, or runagain --help';
  const text = toText(word);
  const fix = 'To supervise a program, write runagain -- COMMAND';
  if (isSubcommand(text)) return `a subcommand comes first, before any option: runagain ${text} [options]. ${fix}`;
  const meant = CALLED_HERE.get(text) ?? nearest(text, SUBCOMMAND_NAMES);
  return `${quote(text)} is not a subcommand, and a supervisor is running here. Did you mean runagain ${meant}? ${fix}`;
}

/** Goes in the name of a supervisor's sockets, so that a neighbour can tell whether it was given the same file. */
export function tagOf(path: string | null): string {
  if (path === null) return 'none';
  const real = (each: string): string | undefined => attempt(() => realpathSync.native(each));
  const directory = real(dirname(path));
  const name = real(path) ?? (directory === undefined ? path : join(directory, basename(path)));
  // FNV-1a, since loading node:crypto would slow every start.
  let hash = 0x811c9dc5;
  for (const byte of Buffer.from(name)) hash = Math.imul(hash ^ byte, 0x01000193);
  return (hash >>> 0).toString(36);
}

/** Null if there is none, or if the file is a running supervisor's. */
export function terminationPath({ settings: { terminationLog: path }, origins }: Invocation): string | null {
  if (path === null) return null;
  if (!origins.terminationLog) return existsSync(path) && neighbours().length === 0 ? path : null;
  const isTaken = neighbours().some((name) => tagIn(name) === tagOf(path));
  // Each process has a /dev/stdout of its own.
  return isTaken && attempt(() => statSync(path).isFile()) !== false ? null : path;
}
