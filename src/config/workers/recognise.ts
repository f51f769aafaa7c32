// Finds out which known worker a program runs.
import type { Machine } from '../plan/machine.ts';
import type { Program } from '../plan/plan.ts';
import { toText } from '../values/bytes.ts';
import { type App, fillIn, surroundingsOf } from './app.ts';
import { type Arguments, readArguments } from './arguments.ts';
import { realCommandOf } from './real-command.ts';
import { type KnownWorker, WORKERS } from './table.ts';

export interface Recognised {
  readonly name: string;
  readonly row: KnownWorker;
  readonly app: App;
}

const NO_ARGUMENTS: Arguments = { positionals: [], flags: [] };

/** What follows the worker's command in `words`; null if they run something else. */
function argumentsFor({ commands, switches }: KnownWorker, [first, ...rest]: readonly string[]): Arguments | null {
  for (const [name, subcommand] of commands.map((command) => command.split(' '))) {
    if (name !== first) continue;
    const given = readArguments(rest, switches);
    if (subcommand === undefined) return given;
    if (given.positionals[0] === subcommand) return { ...given, positionals: given.positionals.slice(1) };
  }
  return null;
}

/** The worker that --worker names, or else the one whose command this is. */
export function recognise(program: Program, machine: Machine): Recognised | null {
  const { settings, recipe } = program;
  const real = realCommandOf(recipe.arguments);
  const found = Object.entries(WORKERS).find(([name, row]) =>
    settings.worker === null ? argumentsFor(row, real.words) : settings.worker === name,
  );
  if (!found) return null;
  const [name, row] = found;
  const surroundings = surroundingsOf(program, real, machine);
  const words = real.words.map(toText).map((word) => (real.assignments ? fillIn(word, surroundings.variable) : word));
  const given = argumentsFor(row, words);
  return {
    name,
    row,
    app: { ...surroundings, arguments: given ?? NO_ARGUMENTS, path: given ? toText(real.path) : '' },
  };
}
