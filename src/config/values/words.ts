// Splits a command into words, with no shell. No library fits: shlex reads $'…' and a backslash before a line end
// unlike Python, and does not say what was quoted; shell-quote expands variables and accepts an unclosed quote.
import { BadValue } from './raw-setting.ts';

/** supervisord uses Python's rules, which lack a shell's comments, joined lines and some of its escapes. */
export type Dialect = 'shell' | 'python';

export interface Word {
  readonly text: string;
  /** The word with `_` for each part that was quoted or escaped: what a shell would have acted on. */
  readonly unquoted: string;
}

/** Gives the value of `$NAME`, or of a text that starts with `${`. */
export type Fill = (reference: string) => string;

const PART =
  /([ \t\r\n]+)|'([^']*)'|"((?:[^"\\]+(?=["\\])|\\[^])*)"|\\([^])|([^ \t\r\n'"\\$]+|\$[$(]?[^ \t\r\n'"\\$]*)/y;
const VARIABLE = /\$(?:[A-Za-z_]\w*|\{[^}]*\}?)/y;
const IN_DOUBLE_QUOTES: Readonly<Record<Dialect, RegExp>> = {
  shell: /\\(?:\n|(["\\$`]))|(\$\$)|(\$(?:[A-Za-z_]\w*|\{[^}]*\}?))/g,
  python: /\\(["\\])()()/g,
};

function matchAt(pattern: RegExp, text: string, at: number): readonly (string | undefined)[] {
  pattern.lastIndex = at;
  return pattern.exec(text) ?? [];
}

/**
 * With `fill`, variables outside single quotes are filled in. A value is never split, and an unquoted one that is empty
 * makes no word. Throws a BadValue.
 */
export function splitWords(command: string, dialect: Dialect, fill?: Fill): readonly Word[] {
  const words: Word[] = [];
  let isInWord = false;
  const add = (text: string, unquoted: string): void => {
    const start = isInWord ? words.pop() : undefined;
    words.push({ text: (start?.text ?? '') + text, unquoted: (start?.unquoted ?? '') + unquoted });
    isInWord = true;
  };
  const inQuotes = (_found: string, escaped?: string, plain?: string, reference?: string): string =>
    reference ? (fill?.(reference) ?? reference) : escaped || plain || '';
  for (let at = 0, afterVariable = -1; at < command.length; ) {
    const [reference] = fill ? matchAt(VARIABLE, command, at) : [];
    if (fill && reference) {
      const value = fill(reference);
      if (value !== '') add(value, '_');
      afterVariable = at += reference.length;
      continue;
    }
    const [part, space, single, double, escaped, plain] = matchAt(PART, command, at);
    if (part === undefined) {
      throw new BadValue(command[at] === '\\' ? 'ends in a backslash. Remove it' : 'has an unclosed quote. Close it');
    }
    if (dialect === 'shell' && !isInWord && at !== afterVariable && part.startsWith('#')) {
      at = command.includes('\n', at) ? command.indexOf('\n', at) : command.length;
      continue;
    }
    at += part.length;
    if (dialect === 'shell' && escaped === '\n') continue;
    if (space !== undefined) isInWord = false;
    else add(single ?? double?.replace(IN_DOUBLE_QUOTES[dialect], inQuotes) ?? escaped ?? plain ?? '', plain ?? '_');
  }
  return words;
}

/** The texts of `splitWords`, by Python's rules. A command with no quoting takes the short way. */
export function pythonWords(command: string): readonly string[] {
  if (/['"\\]/.test(command)) return splitWords(command, 'python').map(({ text }) => text);
  return command.match(/[^ \t\r\n]+/g) ?? [];
}

export const NO_BREAK_SPACE = 'has a no-break space, which does not separate words. Type a plain one, or quote it';

/** Words as they could be typed. */
export function joinWords(words: readonly string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ');
}
