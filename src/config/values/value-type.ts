import { LONGEST_LIST } from './limits.ts';
import { BadValue, type Findings, fold, type RawSetting, quote, unquote } from './raw-setting.ts';

export type JsonSchema = Readonly<Record<string, unknown>>;

/** How one kind of value is read, shown and described to an editor. */
export interface ValueType<T> {
  /** Gives undefined only after reporting a problem. */
  read(raw: RawSetting, findings: Findings): T | undefined;
  print(value: T): string;
  readonly schema: JsonSchema;
  /** Repeating the flag adds to the list. */
  readonly isList?: boolean;
}

/** A value that is written as one piece of text. */
export interface Syntax<T> {
  /** Throws a BadValue. */
  parse(text: string): T;
  print(value: T): string;
  readonly schema: JsonSchema;
  /** A warning about a value that is valid, but probably not what was meant. */
  doubt?(text: string, value: T): string | undefined;
  /** How to write it, for one who gave a list or a map. */
  readonly form?: string;
  /** Spaces and quotes around the text are part of it. */
  readonly verbatim?: boolean;
  /** It may hold a password, so no message quotes it. */
  readonly isSecret?: boolean;
}

const LONGEST_VALUE = 256;

export function scalar<T>(syntax: Syntax<T>): ValueType<T> {
  return {
    print: (value: T): string => syntax.print(value),
    schema: syntax.schema,
    read(raw: RawSetting, findings: Findings): T | undefined {
      if (findings.isFull) return undefined;
      if ('items' in raw && raw.items.length === 1 && raw.items[0]) return this.read(raw.items[0], findings);
      if (!('text' in raw)) {
        const fix = `Give a single value${syntax.form ? `: ${syntax.form}` : ''}`;
        return findings.problem(raw.where, `found ${'items' in raw ? 'a list' : 'a map'}. ${fix}`);
      }
      const text = syntax.verbatim ? raw.text : unquote(raw.text);
      const subject = (): string => (syntax.isSecret ? 'the value' : quote(raw.template ?? text));
      try {
        if (!syntax.verbatim && text.length > LONGEST_VALUE) throw new BadValue('is too long. Shorten it');
        const value = syntax.parse(text);
        const doubt = syntax.doubt?.(text, value);
        if (doubt) findings.warning(raw.where, `${subject()} ${doubt}`);
        return value;
      } catch (error) {
        if (!(error instanceof BadValue)) throw error;
        return findings.problem(raw.where, `${subject()} ${error.message}`);
      }
    },
  };
}

/** Adds a word that stands for a special value, such as `never` or `unlimited`. */
export function orWord<T, Special>(word: string, special: Special, syntax: Syntax<T>): Syntax<T | Special> {
  return {
    verbatim: syntax.verbatim,
    isSecret: syntax.isSecret,
    form: syntax.form,
    doubt: (text, value) => (value === special ? undefined : syntax.doubt?.(text, value as T)),
    schema: { anyOf: [syntax.schema, { const: word }] },
    print: (value: T | Special): string => (value === special ? word : syntax.print(value as T)),
    parse(text: string): T | Special {
      if (unquote(text).toLowerCase() === word) return special;
      try {
        return syntax.parse(text);
      } catch (error) {
        throw error instanceof BadValue ? new BadValue(`${error.message} ("${word}" is also allowed)`) : error;
      }
    },
  };
}

export function optional<T>(syntax: Syntax<T>): ValueType<T | null> {
  return scalar(orWord('none', null, syntax));
}

export function oneOf<const Word extends string>(
  words: readonly Word[],
  aliases: Readonly<Record<string, Word>> = {},
): Syntax<Word> {
  const spellings: readonly (readonly [string, Word])[] = [
    ...words.map((word) => [word, word] as const),
    ...Object.entries(aliases),
  ];
  return {
    schema: { enum: spellings.map(([spelling]) => spelling) },
    print: (word: Word): string => word,
    parse(text: string): Word {
      const found = spellings.find(([spelling]) => fold(spelling) === fold(text));
      if (!found) throw new BadValue(`is not a choice. Use one of ${words.join(', ')}`);
      return found[1];
    },
  };
}

function itemsOf(raw: RawSetting, separator: RegExp): readonly RawSetting[] {
  if ('items' in raw) return raw.items.flatMap((item) => itemsOf(item, separator));
  if ('entries' in raw) return [raw];
  const text = unquote(raw.text).replace(/^\[(.*)\]$/s, '$1');
  if (text.toLowerCase() === 'none') return [];
  return text
    .split(separator)
    .filter((part) => unquote(part) !== '')
    .slice(0, LONGEST_LIST + 1)
    .map((part) => ({ where: raw.where, text: part }));
}

/** Reads a list, whether it was written as a list, as separated text, or as a single value. */
export function readItems<T>(
  raw: RawSetting,
  separator: RegExp,
  findings: Findings,
  readItem: (item: RawSetting, index: number, count: number) => T | undefined,
): readonly T[] | undefined {
  const problemsBefore = findings.problemCount;
  const items = itemsOf(raw, separator);
  const values: T[] = [];
  for (const [index, item] of items.entries()) {
    if (findings.isFull) return undefined;
    if (index === LONGEST_LIST) return findings.problem(raw.where, `the list is too long. Give ${index} items at most`);
    const value = readItem(item, index, items.length);
    if (value !== undefined) values.push(value);
  }
  return findings.problemCount === problemsBefore ? values : undefined;
}

// Commas, semicolons, line ends, or spaces that do not belong to a range or a pair.
const LIST_SEPARATOR = /[,;\n]|(?<=\w)[ \t]+(?=\w)/;

export function listOf<T>(syntax: Syntax<T>): ValueType<readonly T[]> {
  const item = scalar(syntax);
  return {
    isList: true,
    schema: { anyOf: [{ type: 'array', items: syntax.schema }, { type: ['string', 'integer'] }] },
    print: (values: readonly T[]): string => values.map((value) => syntax.print(value)).join(',') || 'none',
    read: (raw, findings) => readItems(raw, LIST_SEPARATOR, findings, (each) => item.read(each, findings)),
  };
}
