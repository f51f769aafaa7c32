// The keys that only a program has. Commands and variables may hold secrets, so no message here quotes one.
import { dependencyList } from '../../plan/dependencies.ts';
import { DEFAULT_PRIORITY } from '../../plan/plan.ts';
import { BadValue, type Findings, type RawSetting } from '../../values/raw-setting.ts';
import * as is from '../../values/syntaxes.ts';
import { scalar, type ValueType } from '../../values/value-type.ts';
import { entriesOf, type Lookup } from '../../plan/run-variables.ts';
import { toBytes, toText } from '../../values/bytes.ts';
import { type ReadCommand, readCommand } from './command.ts';
import { fillIn } from './fill-in.ts';

const SCALAR = { type: ['string', 'number', 'boolean'] };

/** Gives undefined only after reporting a problem. */
function orProblem<T>(where: string, subject: string, findings: Findings, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof BadValue)) throw error;
    return findings.problem(where, `${subject} ${error.message}`);
  }
}

export function commandIn(lookup: Lookup): ValueType<ReadCommand> {
  return {
    schema: {
      anyOf: [
        { type: 'string', minLength: 1 },
        { type: 'array', minItems: 1, items: SCALAR },
      ],
    },
    print: ({ shown }) => shown,
    read: (raw, findings) => orProblem(raw.where, 'the command', findings, () => readCommand(raw, lookup)),
  };
}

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

/** Its entries are latin1 strings, one character a byte. A value may use the variables that come before it. */
export function environmentIn(lookup: Lookup): ValueType<readonly string[]> {
  return {
    schema: {
      type: ['object', 'array'],
      additionalProperties: { type: [...SCALAR.type, 'null'] },
      items: { type: 'string', pattern: '=' },
    },
    print: (entries) => toText(entries.map(nameOf).join(', ')),
    read(raw: RawSetting, findings: Findings): readonly string[] | undefined {
      const problemsBefore = findings.problemCount;
      const values = new Map<string, string>();
      const known: Lookup = (name) => values.get(name) ?? lookup(name);
      for (const { where, entry } of variablesOf(raw)) {
        const name = nameOf(entry);
        if (!/^[^\s=]+=/.test(entry) || entry.includes('\0')) {
          findings.problem(where, 'this is not a variable with one value. Write each as "NAME: value", with the space');
        } else if (values.has(toBytes(name))) {
          findings.problem(where, `${name} is set twice. Remove one`);
        } else {
          const value = orProblem(where, name, findings, () => fillIn(toBytes(entry.slice(name.length + 1)), known));
          values.set(toBytes(name), value ?? '');
        }
      }
      return findings.problemCount === problemsBefore ? entriesOf(values) : undefined;
    },
  };
}

const NO_VARIABLES: Lookup = () => undefined;

export const PROGRAM_KEYS = {
  command: {
    type: commandIn(NO_VARIABLES),
    defaultText: 'required',
    help: 'What to run: a list of words, or text that is split as a shell would split it, with `$NAME` filled in. No shell runs',
  },
  directory: { type: scalar(is.path), defaultText: "runagain's own", help: 'The working directory' },
  environment: {
    type: environmentIn(NO_VARIABLES),
    defaultText: 'none',
    help: "Variables to set, on top of runagain's own",
  },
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
