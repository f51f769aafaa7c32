// Reads `programs:` in a YAML or JSON file.
import { toBytes } from '../../values/bytes.ts';
import { readFields } from '../../values/fields.ts';
import { MOST_INSTANCES } from '../../values/limits.ts';
import { OPTION_KEYS, PROGRAM_OPTION_KEYS } from '../../options/options.ts';
import { DEFAULT_PRIORITY, type Program, type Recipe, type WrittenKey } from '../../plan/plan.ts';
import { plainProgram, objectionToName, type Sizing } from '../../plan/program.ts';
import { PROGRAM_KEYS } from './program-keys.ts';
import { type Findings, isBlank, quote, type RawEntry, type RawSetting } from '../../values/raw-setting.ts';
import type { Layer, Resolved } from '../../options/resolve.ts';
import type { ValueType } from '../../values/value-type.ts';

/** Puts a program's own settings over those that it inherits. */
export type Settle = (own: Layer) => Resolved;

const OWN_KEYS = Object.keys(PROGRAM_KEYS) as (keyof typeof PROGRAM_KEYS)[];
const SUPERVISOR_KEYS = OPTION_KEYS.filter((key) => !PROGRAM_OPTION_KEYS.includes(key));

/** Names the program in each place, since a JSON file may have them all on one line. */
function within(name: string, raw: RawSetting): RawSetting {
  const where = raw.where.replace(/:\d+ \((?=[^]{0,41}$)/, `$&${name}.`);
  if ('items' in raw) return { where, items: raw.items.map((item) => within(name, item)) };
  if ('text' in raw) return { ...raw, where };
  return { where, entries: raw.entries.map(({ key, value }) => ({ key, value: within(name, value) })) };
}

function readProgram({ key: name, value }: RawEntry, settle: Settle, sizing: Sizing, findings: Findings): Program[] {
  if (!('entries' in value)) {
    findings.problem(value.where, `the program ${name} needs keys of its own. Put "command: …" on a line under it`);
    return [];
  }
  const entries = value.entries.map((entry) => ({ key: entry.key, value: within(name, entry.value) }));
  const found = readFields({ ...value, entries }, [...OWN_KEYS, ...OPTION_KEYS], findings, { rule: 'rules' }) ?? {};
  const fields: typeof found = Object.fromEntries(Object.entries(found).filter(([, raw]) => !isBlank(raw)));
  for (const key of SUPERVISOR_KEYS) {
    const where = fields[key]?.where;
    const fix = `Move it to the top of the file${key === 'maxInstances' ? ', or write instances: MIN-MAX here' : ''}`;
    if (where) findings.problem(where, `${key} is about the supervisor, not one program. ${fix}`);
  }
  const resolved = settle(Object.fromEntries(PROGRAM_OPTION_KEYS.map((key) => [key, fields[key]])));

  const details: WrittenKey[] = [];
  const read = <T>(key: keyof typeof PROGRAM_KEYS, type: ValueType<T>): T | undefined => {
    const raw = fields[key];
    const result = raw && type.read(raw, findings);
    if (raw && result !== undefined) details.push({ name: key, where: raw.where, text: type.print(result) });
    return result;
  };
  const words = read('command', PROGRAM_KEYS.command.type);
  const recipe: Recipe = {
    arguments: words?.map(toBytes) ?? [],
    directory: read('directory', PROGRAM_KEYS.directory.type) ?? null,
    variables: read('environment', PROGRAM_KEYS.environment.type)?.map(toBytes) ?? [],
  };
  const priority = read('priority', PROGRAM_KEYS.priority.type) ?? DEFAULT_PRIORITY;
  const dependsOn = read('dependsOn', PROGRAM_KEYS.dependsOn.type) ?? [];
  if (!fields.command) findings.problem(value.where, `the program ${name} has no command. Add "command: …"`);
  return [{ ...plainProgram(name, resolved, recipe, sizing), priority, dependsOn, details }];
}

export function readPrograms(raw: RawSetting, settle: Settle, sizing: Sizing, findings: Findings): Program[] {
  const entries = 'entries' in raw ? raw.entries : [];
  if (entries.length === 0 || entries.length > MOST_INSTANCES) {
    const form = 'Write each as "NAME:", with "command: …" on a line under it';
    findings.problem(raw.where, `expected from 1 to ${MOST_INSTANCES} programs, by name. ${form}`);
    return [];
  }
  return entries.flatMap((entry, index) => {
    const earlier = entries.slice(0, index).find(({ key }) => key === entry.key);
    const objection = earlier
      ? `is the name of the program at ${earlier.value.where} too. Rename one`
      : objectionToName(entry.key);
    if (objection) findings.problem(entry.value.where, `${quote(entry.key)} ${objection}`);
    return objection || findings.isFull ? [] : readProgram(entry, settle, sizing, findings);
  });
}
