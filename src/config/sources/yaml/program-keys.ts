// The keys that only a program has. Commands and variables may hold secrets, so no message here quotes one.
import { dependencyList } from '../../plan/dependencies.ts';
import { DEFAULT_PRIORITY } from '../../plan/plan.ts';
import { BadValue, type Findings, type RawSetting } from '../../values/raw-setting.ts';
import * as is from '../../values/syntaxes.ts';
import { scalar, type ValueType } from '../../values/value-type.ts';
import { joinWords, NO_BREAK_SPACE, splitWords } from '../../values/words.ts';

const SHELL_FORM = `command: [sh, -c, "…"]`;
const SCALAR = { type: ['string', 'number', 'boolean'] };

function wordsOfText(text: string, where: string, findings: Findings): readonly string[] {
  const words = splitWords(text, 'shell');
  const operator = words.map(({ unquoted }) => /\|+|&&|;|>+|^<|&$/.exec(unquoted)?.[0]).find(Boolean);
  if (operator) {
    throw new BadValue(`has an unquoted "${operator}", but no shell runs it. Quote that, or use sh -c: ${SHELL_FORM}`);
  }
  if (words.some(({ unquoted }) => unquoted.includes('\u00a0'))) throw new BadValue(NO_BREAK_SPACE);
  if (/^[A-Za-z_]\w*=/.test(words[0]?.unquoted ?? '')) {
    throw new BadValue('starts with NAME=value, but no shell runs it. Put the variable under "environment:"');
  }
  if (words.some(({ unquoted }) => /\$[A-Za-z_{]/.test(unquoted))) {
    findings.warning(where, `no shell runs the command, so its $VARIABLE is passed as written. Write ${SHELL_FORM}`);
  }
  return words.map((word) => word.text);
}

function wordsOf(raw: RawSetting, findings: Findings): readonly string[] {
  if ('text' in raw) return wordsOfText(raw.text, raw.where, findings);
  const words = 'items' in raw ? raw.items.flatMap((item) => ('text' in item ? (item.source ?? item.text) : [])) : [];
  if ('items' in raw && words.length === raw.items.length) return words;
  throw new BadValue('has a part that YAML takes for a map or a list. Put quotes around any text with ": " in it');
}

const command: ValueType<readonly string[]> = {
  schema: {
    anyOf: [
      { type: 'string', minLength: 1 },
      { type: 'array', minItems: 1, items: SCALAR },
    ],
  },
  print: joinWords,
  read(raw: RawSetting, findings: Findings): readonly string[] | undefined {
    try {
      const words = wordsOf(raw, findings);
      if (!words[0]) throw new BadValue('is empty. Name a program');
      if (words.some((word) => word.includes('\0'))) throw new BadValue('has a NUL character. Remove it');
      return words;
    } catch (error) {
      if (!(error instanceof BadValue)) throw error;
      return findings.problem(raw.where, `the command ${error.message}`);
    }
  },
};

function variablesOf(raw: RawSetting): readonly { readonly where: string; readonly entry: string }[] {
  if ('text' in raw) return [{ where: raw.where, entry: '' }];
  if ('items' in raw) return raw.items.map((item) => ({ where: item.where, entry: 'text' in item ? item.text : '' }));
  return raw.entries.map(({ key, value }) => ({
    // The place names the key, and a key such as NAME=value holds the value.
    where: /[=:]/.test(key) ? raw.where : value.where,
    entry: 'text' in value && !/[=:]/.test(key) ? `${key}=${value.text}` : '',
  }));
}

const nameOf = (entry: string): string => entry.slice(0, entry.indexOf('='));

const environment: ValueType<readonly string[]> = {
  schema: {
    type: ['object', 'array'],
    additionalProperties: { type: [...SCALAR.type, 'null'] },
    items: { type: 'string', pattern: '=' },
  },
  print: (entries) => entries.map(nameOf).join(', '),
  read(raw: RawSetting, findings: Findings): readonly string[] | undefined {
    const problemsBefore = findings.problemCount;
    const variables = variablesOf(raw);
    const names = new Set<string>();
    for (const { where, entry } of variables) {
      if (!/^[^\s=]+=/.test(entry) || entry.includes('\0')) {
        findings.problem(where, 'this is not a variable with one value. Write each as "NAME: value", with the space');
      } else if (names.has(nameOf(entry))) findings.problem(where, `${nameOf(entry)} is set twice. Remove one`);
      names.add(nameOf(entry));
    }
    return findings.problemCount === problemsBefore ? variables.map(({ entry }) => entry) : undefined;
  },
};

export const PROGRAM_KEYS = {
  command: {
    type: command,
    defaultText: 'required',
    help: 'What to run: a list of words, or text that is split as a shell would split it. No shell runs',
  },
  directory: { type: scalar(is.path), defaultText: "runagain's own", help: 'The working directory' },
  environment: { type: environment, defaultText: 'none', help: "Variables to set, on top of runagain's own" },
  priority: {
    type: scalar(is.integer),
    defaultText: String(DEFAULT_PRIORITY),
    help: 'A program with a lower number starts earlier and stops later',
  },
  dependsOn: {
    type: dependencyList,
    defaultText: 'none',
    help: 'Start only once these programs are ready: a list of names, or a map of each name to `ready` or `completed`',
  },
};
