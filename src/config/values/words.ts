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

const PART = /([ \t\r\n]+)|'([^']*)'|"((?:[^"\\]+(?=["\\])|\\[^])*)"|\\([^])|([^ \t\r\n'"\\]+)/y;
const ESCAPE_IN_QUOTES: Readonly<Record<Dialect, RegExp>> = { shell: /\\(?:\n|(["\\$`]))/g, python: /\\(["\\])/g };

/** Throws a BadValue. */
export function splitWords(command: string, dialect: Dialect): readonly Word[] {
  const words: Word[] = [];
  let isInWord = false;
  for (let at = 0; at < command.length; ) {
    PART.lastIndex = at;
    const [part, space, single, double, escaped, plain] = PART.exec(command) ?? [];
    if (part === undefined) {
      throw new BadValue(command[at] === '\\' ? 'ends in a backslash. Remove it' : 'has an unclosed quote. Close it');
    }
    if (dialect === 'shell' && !isInWord && part.startsWith('#')) {
      at = command.includes('\n', at) ? command.indexOf('\n', at) : command.length;
      continue;
    }
    at += part.length;
    if (dialect === 'shell' && escaped === '\n') continue;
    const start = isInWord && space === undefined ? words.pop() : undefined;
    const text = single ?? double?.replace(ESCAPE_IN_QUOTES[dialect], '$1') ?? escaped ?? plain;
    isInWord = text !== undefined;
    if (isInWord) words.push({ text: (start?.text ?? '') + text, unquoted: (start?.unquoted ?? '') + (plain ?? '_') });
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
