// Turns the command line into one layer of settings. Commander stops at a mistake, so it is restarted after each.
import type * as Commander from 'commander';
import { type Findings, type RawText, quote } from '../config/raw-setting.ts';
import { defaultTextOf, flagOf, optionOf } from '../config/names.ts';
import { isClose, nearest } from '../config/nearest.ts';
import { OPTION_GROUPS, OPTION_KEYS, type OptionKey } from '../config/options.ts';
import type { Layer } from '../config/resolve.ts';

export interface Flags {
  readonly layer: Layer;
  config: RawText | undefined;
  /** `-e` */
  readonly moreCleanCodes: RawText[];
  /** `check --exit` */
  readonly exits: RawText[];
  request: 'help' | 'version' | undefined;
  /** How many of the last words are the command. */
  commandLength: number;
}

function record(flags: Flags, key: OptionKey, text: string): void {
  // As with a variable: `--stop-on "$UNSET"` must not leave nothing that means stop.
  if (optionOf(key).type.isList && text.trim() === '') return;
  const raw = { where: flagOf(key), text };
  const earlier = flags.layer[key];
  const items = earlier && 'items' in earlier ? earlier.items : [];
  flags.layer[key] = optionOf(key).type.isList ? { where: raw.where, items: [...items, raw] } : raw;
}

export function defineFlags(flags: Flags, withExit: boolean): Commander.Command {
  const { Command, Option } = require('commander') as typeof Commander;
  const program = new Command('runagain').helpOption(false).passThroughOptions().exitOverride();
  program.configureOutput({ outputError: () => {} });
  const add = (group: string, syntax: string, help: string, take: (text: string) => void): void => {
    const option = new Option(syntax, help).helpGroup(`${group}:`);
    program.addOption(option).on(`option:${option.name()}`, take);
  };
  for (const [group, keys] of Object.entries(OPTION_GROUPS)) {
    for (const key of keys) {
      const { short, placeholder, help, initial } = optionOf(key);
      const names = short ? `-${short}, ${flagOf(key)}` : flagOf(key);
      const described = `${help.replaceAll('`', '')} (default: ${defaultTextOf(key)})`;
      if (placeholder) add(group, `${names} <${placeholder}>`, described, (text) => record(flags, key, text));
      else add(group, names, described, () => record(flags, key, 'true'));
      if (initial === true)
        add(group, `--no-${flagOf(key).slice(2)}`, 'Turn that off', () => record(flags, key, 'false'));
    }
  }
  add(
    'Other',
    '--config <FILE>',
    'Read settings from a YAML or JSON file',
    (text) => (flags.config = { where: '--config', text }),
  );
  add('Other', '-e <CODE>', 'Add one clean exit code', (text) => flags.moreCleanCodes.push({ where: '-e', text }));
  if (withExit)
    add('Other', '--exit <CODE>', 'Explain this exit code or signal', (text) =>
      flags.exits.push({ where: '--exit', text }),
    );
  add('Other', '-s', 'As in tini; always on', () => {});
  add('Other', '-c', 'As in dumb-init; already the default', () => {});
  add('Other', '-V, --version', 'Print the version', () => (flags.request = 'version'));
  add('Other', '-h, --help', 'Print this help', () => (flags.request = 'help'));
  return program;
}

/** Deals with a word that Commander does not know, and returns the words to go on with. */
function skipUnknown(
  program: Commander.Command,
  [word = '', ...rest]: readonly string[],
  flags: Flags,
  findings: Findings,
): readonly string[] {
  const [name = '', ...value] = word.split('=');
  const switchKey = OPTION_KEYS.find((key) => flagOf(key) === name);
  if (switchKey) {
    record(flags, switchKey, value.join('='));
    return rest;
  }
  const meant = nearest(
    name,
    program.options.flatMap(({ long }) => long ?? []),
  );
  const isNearMiss = name.startsWith('--') && isClose(name, meant);
  findings.problem(name, `unknown option. ${isNearMiss ? `Did you mean ${meant}?` : 'See runagain --help'}`);
  const takesValue = isNearMiss && program.options.some(({ long, required }) => long === meant && required);
  return takesValue && value.length === 0 && !rest[0]?.startsWith('-') ? rest.slice(1) : rest;
}

export function noFlags(commandLength: number): Flags {
  return { layer: {}, config: undefined, moreCleanCodes: [], exits: [], request: undefined, commandLength };
}

export function readFlags(words: readonly string[], withExit: boolean, findings: Findings): Flags {
  // The usual ENTRYPOINT has no flags, and starts sooner without Commander.
  if (words[0] === '--') return noFlags(words.length - 1);
  if (!words[0]?.startsWith('-')) return noFlags(words.length);

  const flags = noFlags(0);
  const program = defineFlags(flags, withExit);
  for (const option of program.options) {
    program.on(`option:${option.name()}`, (text: string | undefined) => {
      if (text === '--')
        findings.problem(option.long ?? option.flags, `has no value before "--". Write ${option.flags}`);
    });
  }
  try {
    let parsed = program.parseOptions([...words]);
    while (parsed.unknown.length > 0)
      parsed = program.parseOptions([...skipUnknown(program, parsed.unknown, flags, findings)]);
    flags.commandLength = parsed.operands.length;
  } catch {
    // All that Commander throws for here is a last flag with no value.
    const last = words.at(-1) ?? '';
    const syntax = program.options.find(({ long, short }) => long === last || short === last)?.flags ?? quote(last);
    findings.problem(last, `has no value. Write ${syntax}`);
  }
  return flags;
}
