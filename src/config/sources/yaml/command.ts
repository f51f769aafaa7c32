// A program's `command`. It may hold a secret, so no message here quotes it.
import type { Lookup } from '../../plan/run-variables.ts';
import { toBytes, toText } from '../../values/bytes.ts';
import { BadValue, type RawSetting } from '../../values/raw-setting.ts';
import { joinWords, NO_BREAK_SPACE, splitWords } from '../../values/words.ts';
import { valueOf } from './fill-in.ts';

export interface ReadCommand {
  /** Latin1 strings, one character a byte. */
  readonly words: readonly string[];
  /** The command and its first word, with no variable filled in. */
  readonly shown: string;
  readonly shownName: string;
}

const SHELL_FORM = `command: [sh, -c, "…"]`;

/** Refuses what only a shell could carry out. */
function checkSyntax(unquoted: readonly string[]): void {
  const find = (pattern: RegExp): string | undefined => unquoted.map((word) => pattern.exec(word)?.[0]).find(Boolean);
  const special = find(/\|+|&&|;|>+|^<|&$/) ?? find(/[*?]|^~|`|\$\((?!RUNAGAIN_(INSTANCE|RUN)\))/);
  if (special) {
    throw new BadValue(`has an unquoted "${special}", but no shell runs it. Quote that, or use sh -c: ${SHELL_FORM}`);
  }
  if (find(/\u00a0/)) throw new BadValue(NO_BREAK_SPACE);
  if (/^[A-Za-z_]\w*=/.test(unquoted[0] ?? '')) {
    throw new BadValue('starts with NAME=value, but no shell runs it. Put the variable under "environment:"');
  }
}

function ofText(text: string, lookup: Lookup): ReadCommand {
  const written = splitWords(text, 'shell', (reference) => reference);
  checkSyntax(written.map(({ unquoted }) => unquoted));
  let isFilled = false;
  const filled = splitWords(toBytes(text), 'shell', (reference) => {
    isFilled = true;
    if (/["'\\]/.test(reference)) throw new BadValue('has a quote or a backslash in a ${NAME:-default}. Remove it');
    return valueOf(reference, lookup, 'put it in single quotes');
  });
  const texts = written.map((word) => word.text);
  return {
    words: filled.map((word) => word.text),
    shown: isFilled ? text.trim().replace(/\s*\\?\n\s*/g, ' ') : joinWords(texts),
    shownName: texts[0] ?? '',
  };
}

function ofList(raw: RawSetting): ReadCommand {
  const words = 'items' in raw ? raw.items.flatMap((item) => ('text' in item ? (item.source ?? item.text) : [])) : [];
  if (!('items' in raw) || words.length !== raw.items.length) {
    throw new BadValue('has a part that YAML takes for a map or a list. Put quotes around any text with ": " in it');
  }
  return { words: words.map(toBytes), shown: joinWords(words), shownName: words[0] ?? '' };
}

/** Throws a BadValue. */
export function readCommand(raw: RawSetting, lookup: Lookup): ReadCommand {
  const command = 'text' in raw ? ofText(raw.text, lookup) : ofList(raw);
  if (!command.words[0]) throw new BadValue('is empty. Name a program');
  if (command.words.some((word) => word.includes('\0'))) throw new BadValue('has a NUL character. Remove it');
  return command;
}

/** Null unless a variable has gone into the program's name. */
export function filledNameOf({ words: [name = ''], shownName }: ReadCommand): string | null {
  return name === toBytes(shownName) ? null : toText(name);
}
