// A runagain that is started beside a running one is often a guess at a subcommand, and must do no harm.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { suggestionFor } from '../config/values/nearest.ts';
import { SUBCOMMAND_NAMES } from '../config/subcommands.ts';
import { namesHere, pidIn, tagIn } from '../control/sockets.ts';
import { EXIT_OWN_FAULT } from '../core/instance/verdict.ts';
import { attempt } from '../system/errors.ts';
import type { Bytes, Launch } from '../system/launch.ts';
import { print } from '../system/stdio.ts';
import { findOnPath } from '../cli/on-path.ts';
import type { Invocation } from '../cli/settings.ts';

const neighbours = (): readonly string[] => (process.pid === 1 ? [] : namesHere());

const EXIT_NOT_FOUND = 127;

/** Words that hands used to supervisorctl or Docker type, and what they are called here. */
const MEANT: ReadonlyMap<string, string> = new Map([
  ['reread', 'To see what has changed in the file, use runagain reload --dry-run'],
  ['update', 'To apply what has changed in the file, use runagain reload'],
  ['tail', "To read a run's output, use runagain logs [--tail N] [--follow] [TARGET]"],
  ['kill', 'To signal a run, use runagain signal SIG [TARGET]'],
]);

/** The real tail needs a file, and the real kill takes only pids. */
function suitsProgram(word: Bytes, words: readonly Bytes[]): boolean {
  const operands = words.filter((each, index) => !/^-\D/.test(each) && words[index - 1] !== '-s');
  if (word === 'kill') return operands.length > 0 && operands.every((each) => /^-?\d+$/.test(each));
  return word !== 'tail' || words.some((each) => /[/.]/.test(each) || existsSync(Buffer.from(each, 'latin1')));
}

/** Names the subcommand that was meant. Exits, unless the words also make a command that could work. */
export function answerMistakenWord(launch: Launch): void {
  const [word = ''] = launch.arguments;
  const advice = MEANT.get(word);
  if (advice === undefined || neighbours().length === 0) return;
  print(2, `runagain: ${word} is not a subcommand. ${advice}. To supervise ${word}, write runagain -- ${word}\n`);
  if (!findOnPath(word, launch)) process.exit(EXIT_NOT_FOUND);
  if (!suitsProgram(word, launch.arguments.slice(1))) process.exit(EXIT_OWN_FAULT);
}

function isGuess(launch: Launch): boolean {
  const [word] = launch.arguments;
  if (word !== undefined && (/^-|\//.test(word) || process.pid === 1 || findOnPath(word, launch))) return false;
  const isSlip = word !== undefined && suggestionFor(word, SUBCOMMAND_NAMES) !== undefined;
  return neighbours().some((name) => isSlip || pidIn(name) === 1);
}

/**
 * `kubectl exec` passes on the container's variables. With them, `runagain stauts` would run the hooks, wait or hold,
 * and a bare `runagain` would start every program a second time.
 */
export function withoutInheritedSettings(launch: Launch): Launch {
  if (!isGuess(launch)) return launch;
  const kept = launch.environment.filter((entry) => !/^RUNAGAIN_(?!LOG_(LEVEL|FORMAT)|TERMINATION_)/.test(entry));
  return { ...launch, environment: [...kept, 'RUNAGAIN_STATE_DIR=none'] };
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
