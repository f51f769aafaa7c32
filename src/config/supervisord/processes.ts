// The keys of a [program:x] that are expanded anew for each of its processes.
import { toText } from '../bytes.ts';
import type { Recipe } from '../program.ts';
import { BadValue } from '../raw-setting.ts';
import { NO_BREAK_SPACE, splitWords, type Word } from '../words.ts';
import { parseEnvironment } from './environment.ts';
import { expand, expandConcealed, type Scope, withVariables } from './expand.ts';
import type { Entry } from './ini.ts';
import { reading, type SectionReader } from './section.ts';

export interface Process extends Recipe {
  /** With the program's own variables. */
  readonly scope: Scope;
  /** With `%(ENV_X)s` left in it. */
  readonly shownName: string;
  /** What to show for the command's first word, if that came from a variable. */
  readonly shownProgram: string | null;
  /** Each text that came from a variable and may turn up in a message, with what to show for it. */
  readonly secrets: readonly (readonly [string, string])[];
  /** A warning about a command that supervisord would run too, but not as its author meant. */
  readonly doubt: string | undefined;
}

const expanded = (entry: Entry, scope: Scope): string => reading(entry, () => expand(entry, scope));

function wordsOf(entry: Entry, scope: Scope): readonly Word[] {
  return reading(entry, () => {
    const words = splitWords(expand(entry, scope), 'python');
    if (!words[0]?.text) throw new BadValue('is empty. Name a program');
    return words;
  });
}

/** The first word up to any space, even a quoted one: a variable may hold the quote that closes it. */
function firstWordOf(entry: Entry, scope: Scope): string {
  return toText(/[^ \t\n]+/.exec(expandConcealed(entry, scope))?.[0] ?? '').replace(/["']/g, '');
}

function doubtAbout(words: readonly Word[]): string | undefined {
  if (words.some(({ unquoted }) => toText(unquoted).includes('\u00a0'))) return `the command ${NO_BREAK_SPACE}`;
  const operator = words.map(({ unquoted }) => /^(\|\|?|&&?|\d?>>?)/.exec(unquoted)?.[0]).find(Boolean);
  const fix = 'For a shell, write command=sh -c "…"';
  return operator && `no shell runs the command, so "${operator}" is an argument, as under supervisord. ${fix}`;
}

/** Throws a BadEntry. `shared` is the environment of [supervisord]. */
export function processOf(
  section: SectionReader,
  command: Entry,
  names: Scope['names'],
  shared: ReadonlyMap<string, string>,
): Process {
  const [environment, directoryEntry, name] = ['environment', 'directory', 'process_name'].map((key) =>
    section.entry(key),
  );
  const outer = { ...section.scope, names: { ...section.scope.names, ...names } };
  const own = environment
    ? reading(environment, () => parseEnvironment(expand(environment, outer)))
    : new Map<string, string>();
  const scope = withVariables(outer, own);
  const words = wordsOf(command, scope);
  const programName = String(scope.names.program_name);
  const variables = new Map([
    ['SUPERVISOR_ENABLED', '1'],
    ['SUPERVISOR_PROCESS_NAME', name ? expanded(name, scope) : programName],
    ['SUPERVISOR_GROUP_NAME', String(scope.names.group_name)],
    ...shared,
    ...own,
  ]);

  const program = toText(words[0]?.text ?? '');
  const isProgramPlain =
    expandConcealed(command, scope) === expand(command, scope) || program === firstWordOf(command, scope);
  const shownProgram = isProgramPlain ? null : firstWordOf(command, scope);
  const directory = directoryEntry ? toText(expanded(directoryEntry, scope)) : '';
  const pairs = [
    [program, shownProgram ?? program],
    [directory, directoryEntry ? toText(expandConcealed(directoryEntry, scope)) : ''],
  ] as const;
  return {
    arguments: words.map(({ text }) => text),
    variables: Array.from(variables, ([key, value]) => `${key}=${value}`),
    directory: directory || null,
    scope,
    shownName: name ? toText(expandConcealed(name, scope)) : programName,
    shownProgram,
    secrets: pairs.filter(([real, shown]) => real !== shown),
    doubt: doubtAbout(words),
  };
}
