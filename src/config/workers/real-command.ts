// Sees through the interpreters and launchers that stand before a framework's own command.
import { BadValue } from '../values/raw-setting.ts';
import { splitWords, type Word } from '../values/words.ts';

export interface RealCommand {
  /** Its name without a directory, such as `artisan` or `celery`, and then its arguments. */
  readonly words: readonly string[];
  /** Its first word as it was written. */
  readonly path: string;
  /** The words of the launchers that were seen through, but for a shell's. Put before `path`, they run it. */
  readonly launcher: readonly string[];
  /** The `NAME=value` words that a shell's script has before the command. Null if no shell was seen through. */
  readonly assignments: readonly string[] | null;
}

const baseName = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

/** The place of the first word from `from` on that is neither a flag nor the value of one of `withValue`. */
function afterFlags(words: readonly string[], from: number, withValue: RegExp): number {
  let at = from;
  while (words[at]?.startsWith('-')) {
    if (words[at] === '--') return at + 1;
    at += withValue.test(words[at] ?? '') ? 2 : 1;
  }
  return at;
}

/** For `poetry run` and its kin, which take flags both before and after their subcommand. */
function afterSubcommand(words: readonly string[], subcommand: string, withValue: RegExp): number | null {
  const at = afterFlags(words, 1, withValue);
  return words[at] === subcommand ? afterFlags(words, at + 1, withValue) : null;
}

/** Null if the interpreter is given code to run, and not a file. */
function afterInterpreter(words: readonly string[], withValue: RegExp, withCode: RegExp): number | null {
  const at = afterFlags(words, 1, withValue);
  return words.slice(1, at).some((word) => withCode.test(word)) ? null : at;
}

const UV_FLAGS_WITH_VALUE =
  /^(-[pw]|--(python|with(-editable|-requirements)?|(no-)?extra|(no-|only-)?group|package|project|directory|env-file|(cache-dir|config-file|index)))$/;

type Launcher = (words: readonly string[]) => number | null;

const bundler: Launcher = (words) => afterSubcommand(words, 'exec', /^--gemfile$/);
const poetry: Launcher = (words) => afterSubcommand(words, 'run', /^(-[CP]|--(directory|project))$/);

/** By name, without a version. Each finds where the command that it launches begins. */
const LAUNCHERS: ReadonlyMap<string, Launcher> = new Map<string, Launcher>([
  ['php', (words) => afterInterpreter(words, /^(-[cdz]|--(define|php-ini))$/, /^(-[rRBES]|--run)$/)],
  ['python', (words) => afterInterpreter(words, /^-[WX]$/, /^-[a-zA-Z]*c$/)],
  ['ruby', (words) => afterInterpreter(words, /^-[Ir]$/, /^-e$/)],
  ['bundle', bundler],
  ['bundler', bundler],
  ['poetry', poetry],
  ['pipenv', poetry],
  ['uv', (words) => afterSubcommand(words, 'run', UV_FLAGS_WITH_VALUE)],
  ['npx', (words) => afterInterpreter(words, /^(-p|--package)$/, /^(-c|--call)$/)],
]);

const SHELLS: readonly string[] = ['sh', 'bash', 'dash', 'ash', 'zsh'];

function withoutVersion(name: string): string {
  let end = name.length;
  while (end > 0 && '0123456789.'.includes(name.charAt(end - 1))) end--;
  return name.slice(0, end);
}

function wordsOfScript(script: string): readonly Word[] {
  try {
    return splitWords(script, 'shell');
  } catch (error) {
    if (error instanceof BadValue) return [];
    throw error;
  }
}

/** The script of a `sh -c`, if it is one command and nothing else. Variables in it are left as written. */
function simpleScriptOf(words: readonly string[]): { assignments: string[]; command: string[] } | null {
  if (!SHELLS.includes(baseName(words[0] ?? ''))) return null;
  const at = afterFlags(words, 1, /^-[a-z]*o$/);
  const script = words[at]?.trim();
  if (script === undefined || !words.slice(1, at).some((flag) => /^-[a-z]*c[a-z]*$/.test(flag))) return null;
  // Sending one stream to the other changes nothing about the command.
  const parts = wordsOfScript(script).filter(({ unquoted }) => !/^[12]?>&[12]$/.test(unquoted));
  const isSimple = !/(?<!\\)\n/.test(script) && !parts.some(({ unquoted }) => /[;&|<>()`]/.test(unquoted));
  const first = parts.findIndex(({ unquoted }) => !/^(\w+=|exec$)/.test(unquoted));
  if (!isSimple || first < 0) return null;
  const texts = parts.map(({ text }) => text);
  return { assignments: texts.slice(0, first).filter((text) => text !== 'exec'), command: texts.slice(first) };
}

const MOST_LAUNCHERS = 8;

/** `php -d memory_limit=1G /app/artisan migrate` is `artisan migrate`. A command with no launcher is itself. */
export function realCommandOf(written: readonly string[]): RealCommand {
  const script = simpleScriptOf(written);
  const all = script?.command ?? written;
  let words = all;
  for (let count = 0; count < MOST_LAUNCHERS; count++) {
    const name = baseName(words[0] ?? '');
    const at = LAUNCHERS.get(withoutVersion(name))?.(words) ?? words.length;
    if (at >= words.length) break;
    words = words.slice(at);
  }
  const [path = '', ...rest] = words;
  const launcher = all.slice(0, all.length - words.length);
  return { words: [baseName(path), ...rest], path, launcher, assignments: script?.assignments ?? null };
}
