// Reads `programs:` in a YAML or JSON file.
import { withMigrationDefaults } from '../../one-offs/settings.ts';
import { INSTANCE_MARK, RUN_MARK } from '../../plan/instance-command.ts';
import type { Machine } from '../../plan/machine.ts';
import { entriesOfFiles, lookupIn, readEnvFiles } from '../../plan/run-variables.ts';
import { readFields } from '../../values/fields.ts';
import { MOST_INSTANCES } from '../../values/limits.ts';
import { OPTION_KEYS, PROGRAM_OPTION_KEYS } from '../../options/options.ts';
import { DEFAULT_PRIORITY, type Program, type WrittenKey } from '../../plan/plan.ts';
import { plainProgram, objectionToName, type Sizing } from '../../plan/program.ts';
import { filledNameOf } from './command.ts';
import { filledIn, withFilledOptions } from './fill-in.ts';
import { commandIn, environmentIn, PROGRAM_KEYS } from './program-keys.ts';
import {
  type Findings,
  isBlank,
  quote,
  type RawEntry,
  type RawMap,
  type RawSetting,
  templateOf,
} from '../../values/raw-setting.ts';
import { type Layer, type Resolved, resolve } from '../../options/resolve.ts';
import type { ValueType } from '../../values/value-type.ts';

export interface ProgramReading {
  readonly inherited: Resolved;
  /** Settles what needs all of a program's settings in view. */
  readonly finish: (resolved: Resolved) => Resolved;
  readonly sizing: Sizing;
  readonly machine: Machine;
  readonly findings: Findings;
}

type Fields = Layer & Partial<Record<keyof typeof PROGRAM_KEYS, RawSetting>>;

const OWN_KEYS = Object.keys(PROGRAM_KEYS) as (keyof typeof PROGRAM_KEYS)[];
const SUPERVISOR_KEYS = OPTION_KEYS.filter((key) => !PROGRAM_OPTION_KEYS.includes(key));

/** Names the program in each place, since a JSON file may have them all on one line. */
function within(name: string, raw: RawSetting): RawSetting {
  const where = raw.where.replace(/:\d+ \((?=[^]{0,41}$)/, `$&${name}.`);
  if ('items' in raw) return { where, items: raw.items.map((item) => within(name, item)) };
  if ('text' in raw) return { ...raw, where };
  return { where, entries: raw.entries.map(({ key, value }) => ({ key, value: within(name, value) })) };
}

/** The keys that the program sets, under their proper names. */
function fieldsOf(name: string, { where: place, entries }: RawMap, findings: Findings): Fields {
  const named = entries.map(({ key, value }) => ({ key, value: within(name, value) }));
  const keys = [...OWN_KEYS, ...OPTION_KEYS];
  const found = readFields({ where: place, entries: named }, keys, findings, { rule: 'rules' }) ?? {};
  const fields: Fields = Object.fromEntries(Object.entries(found).filter(([, raw]) => !isBlank(raw)));
  for (const key of SUPERVISOR_KEYS) {
    const where = fields[key]?.where;
    const fix = `Move it to the top of the file${key === 'maxInstances' ? ', or write instances: MIN-MAX here' : ''}`;
    if (where) findings.problem(where, `${key} is about the supervisor, not one program. ${fix}`);
  }
  return fields;
}

/** Each of these differs from one run to the next, so it becomes the mark that is replaced for each. */
function ownVariablesOf(name: string): readonly string[] {
  return [`RUNAGAIN_PROGRAM=${name}`, `RUNAGAIN_INSTANCE=${INSTANCE_MARK}`, `RUNAGAIN_RUN=${RUN_MARK}`];
}

function readProgram({ key: name, value }: RawEntry, reading: ProgramReading): Program[] {
  const { inherited, finish, sizing, machine, findings } = reading;
  if (!('entries' in value)) {
    findings.problem(value.where, `the program ${name} needs keys of its own. Put "command: …" on a line under it`);
    return [];
  }
  const fields = fieldsOf(name, value, findings);
  const details: WrittenKey[] = [];
  const read = <T>(key: keyof typeof PROGRAM_KEYS, type: ValueType<T>, raw = fields[key]): T | undefined => {
    const result = raw && type.read(raw, findings);
    if (raw && result !== undefined) {
      details.push({ name: key, where: raw.where, text: templateOf(raw) ?? type.print(result) });
    }
    return result;
  };

  // Each of these may use the variables of those before it.
  const container = lookupIn(ownVariablesOf(name), (variable) => machine.variable(variable));
  const rawDirectory = fields.directory && filledIn(fields.directory, container, findings);
  const directory = (rawDirectory && read('directory', PROGRAM_KEYS.directory.type, rawDirectory)) ?? null;
  const withEnvFile = resolve(
    [withFilledOptions({ envFile: fields.envFile }, container, findings)],
    findings,
    inherited,
  );
  const envFiles = readEnvFiles(withEnvFile, fields.envFile ? directory : null, machine, findings);
  const fromFiles = lookupIn(entriesOfFiles(envFiles), container);
  const variables = read('environment', environmentIn(fromFiles)) ?? [];
  const lookup = lookupIn(variables, fromFiles);
  const command = read('command', commandIn(lookup));
  if (!fields.command) findings.problem(value.where, `the program ${name} has no command. Add "command: …"`);

  const own = Object.fromEntries(PROGRAM_OPTION_KEYS.flatMap((key) => (key === 'envFile' ? [] : [[key, fields[key]]])));
  const given = resolve([withFilledOptions(own, lookup, findings)], findings, withEnvFile);
  const resolved = finish(withMigrationDefaults(given, command?.words ?? [], (key) => fields[key] !== undefined));
  const priority = read('priority', PROGRAM_KEYS.priority.type) ?? DEFAULT_PRIORITY;
  const dependsOn = read('dependsOn', PROGRAM_KEYS.dependsOn.type) ?? [];
  const filledName = command && filledNameOf(command);
  const filledTexts = [
    [filledName, command?.shownName],
    [directory, rawDirectory && templateOf(rawDirectory)],
  ].flatMap(([real, shown]) => (real && shown ? [[real, shown] as const] : []));
  return [
    {
      ...plainProgram(name, resolved, { arguments: command?.words ?? [], directory, variables }, sizing),
      label: filledName ? (command?.shownName ?? null) : null,
      envFiles,
      filledTexts,
      priority,
      dependsOn,
      details: OWN_KEYS.flatMap((key) => details.filter((each) => each.name === key)),
    },
  ];
}

export function readPrograms(raw: RawSetting, reading: ProgramReading): Program[] {
  const { findings } = reading;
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
    return objection || findings.isFull ? [] : readProgram(entry, reading);
  });
}
