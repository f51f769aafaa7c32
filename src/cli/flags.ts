// Turns the command line into one layer of settings. Commander gets one option at a time: it stops at a mistake, and
// it cannot take a very long command.
import type { EventEmitter } from 'node:events';
import type * as Commander from 'commander';
import { defaultTextOf, flagOf, optionOf } from '../config/names.ts';
import { isClose, nearest } from '../config/nearest.ts';
import { OPTION_GROUPS, OPTION_KEYS, type OptionKey } from '../config/options.ts';
import type { Findings, RawText } from '../config/raw-setting.ts';
import type { CommandLine } from '../config/read-plan.ts';
import { truthOf } from '../config/syntaxes.ts';

export interface Flags extends CommandLine {
  readonly configs: RawText[];
  readonly moreCleanCodes: RawText[];
  warnsOnReap: boolean;
  parentDeathSignal: RawText | undefined;
  /** `check --exit` */
  readonly exits: RawText[];
  /** `-v` */
  verbose: boolean;
  request: 'help' | 'version' | undefined;
  /** How many of the last words are the command. */
  commandLength: number;
  /** The options were ended by `--`, and not merely by a word that is not one. */
  hasSeparator: boolean;
}

function record(flags: Flags, key: OptionKey, text: string): void {
  const raw = { where: flagOf(key), text };
  const earlier = flags.layer[key];
  const items = earlier && 'items' in earlier ? earlier.items : [];
  if (!optionOf(key).type.isList) flags.layer[key] = raw;
  // As with a variable: `--stop-on "$UNSET"` must not leave nothing that means stop.
  else if (text.trim() !== '') flags.layer[key] = { where: raw.where, items: [...items, raw] };
}

export function defineFlags(flags: Flags, withExit: boolean): Commander.Command {
  const { Command, Option } = require('commander') as typeof Commander;
  const program = new Command('runagain').helpOption(false).passThroughOptions().exitOverride();
  const add = (group: string, syntax: string, help: string, take: (text: string) => void): void => {
    const option = new Option(syntax, help).helpGroup(`${group}:`);
    program.addOption(option).on(`option:${option.name()}`, take);
  };
  const addSwitch = (group: string, syntax: string, help: string, take: (isOn: boolean) => void): void =>
    add(group, syntax, help, (text?: string) => take(text === undefined || truthOf(text) === true));

  for (const [group, keys] of Object.entries(OPTION_GROUPS)) {
    for (const key of keys) {
      const { short, placeholder, help, initial } = optionOf(key);
      const names = short ? `-${short}, ${flagOf(key)}` : flagOf(key);
      const described = `${help.replaceAll('`', '')} (default: ${defaultTextOf(key)})`;
      if (placeholder) add(group, `${names} <${placeholder}>`, described, (text) => record(flags, key, text));
      else addSwitch(group, names, described, (isOn) => record(flags, key, String(isOn)));
      if (initial !== true) continue;
      addSwitch(group, `--no-${flagOf(key).slice(2)}`, 'Turn that off', (isOn) => record(flags, key, String(!isOn)));
    }
  }

  const inits = 'As in tini and dumb-init';
  add(inits, '-e <CODE>', 'Add one clean exit code', (text) => flags.moreCleanCodes.push({ where: '-e', text }));
  addSwitch(inits, '-v, --verbose', 'The same as --log-level debug', (isOn) => (flags.verbose = isOn));
  addSwitch(inits, '-w', 'Warn when an orphan is reaped', (isOn) => (flags.warnsOnReap = isOn));
  add(inits, '-p <SIG>', "Receive this signal when runagain's parent dies", (text) => {
    flags.parentDeathSignal = { where: '-p', text };
  });
  addSwitch(inits, '-s', 'Adopt orphans when not PID 1. Always on', () => {});
  addSwitch(inits, '-c, --single-child', 'Signal only the command. Already the default', () => {});

  const fileHelp = 'Read settings and programs from a YAML, JSON or supervisord file';
  add('Other', '--config <FILE>', fileHelp, (text) => flags.configs.push({ where: '--config', text }));
  if (withExit) {
    const exitHelp = 'Explain this exit code or signal';
    add('Other', '--exit <CODE>', exitHelp, (text) => flags.exits.push({ where: '--exit', text }));
  }
  add('Other', '-V, --version', 'Print the version', () => (flags.request = 'version'));
  add('Other', '-h, --help', 'Print this help', () => (flags.request = 'help'));
  return program;
}

/** The option that the next word would belong to: `--hold`, or the `-e` of `-ge`, but not that of `-e3`. */
function optionEnding({ options }: Commander.Command, word: string): Commander.Option | undefined {
  if (word.startsWith('--')) return options.find(({ long }) => long === word);
  const letters = Array.from(word.slice(1), (letter) => options.find(({ short }) => short === `-${letter}`));
  return letters.slice(0, -1).every((option) => option?.required === false) ? letters.at(-1) : undefined;
}

/** Deals with a word that Commander does not know. True if the next word is probably its value. */
function readUnknown(program: Commander.Command, word: string, flags: Flags, findings: Findings): boolean {
  const [name = '', ...value] = word.split('=');
  const switchKey = OPTION_KEYS.find((key) => flagOf(key) === name);
  if (switchKey) {
    record(flags, switchKey, value.join('='));
    return false;
  }
  const longs = program.options.flatMap(({ long }) => long ?? []);
  const meant = nearest(name, longs);
  const isNearMiss = name.startsWith('--') && isClose(name, meant);
  findings.problem(name, `unknown option. ${isNearMiss ? `Did you mean ${meant}?` : 'See runagain --help'}`);
  return isNearMiss && value.length === 0 && optionEnding(program, meant)?.required === true;
}

export function noFlags(): Flags {
  return {
    layer: {},
    configs: [],
    moreCleanCodes: [],
    exits: [],
    verbose: false,
    warnsOnReap: false,
    parentDeathSignal: undefined,
    request: undefined,
    commandLength: 0,
    hasSeparator: false,
  };
}

const isOption = (word: string | undefined): word is string => /^-(?!-?$|\d*\.?\d+$)/.test(word ?? '');

export function readFlags(words: readonly string[], withExit: boolean, findings: Findings): Flags {
  const flags = noFlags();
  const lastSeparator = words.lastIndexOf('--');
  let program: Commander.Command | undefined;
  let at = 0;
  for (let word = words[at]; isOption(word) && !findings.isFull; word = words[at]) {
    // The usual ENTRYPOINT has no flags, and starts sooner without Commander.
    program ??= defineFlags(flags, withExit);
    const next = words[++at];
    const option = optionEnding(program, word);
    if (option?.required) {
      const problem = `has no value${next === undefined ? '' : ' before "--"'}. Write ${option.flags}`;
      if (next === undefined || next === '--') findings.problem(option.long ?? word, problem);
      else program.parseOptions([word, next]);
      if (next !== undefined) at++;
      continue;
    }
    const [unknown] = program.parseOptions([word]).unknown;
    if (unknown !== undefined) {
      if (readUnknown(program, unknown, flags, findings) && next !== undefined && !next.startsWith('-')) at++;
    } else if (option && next !== undefined && truthOf(next) !== undefined && lastSeparator > at) {
      // With no `--` to come, `runagain -g true` runs the program called true.
      (program as unknown as EventEmitter).emit(`option:${option.name()}`, words[at++]);
    }
  }
  flags.hasSeparator = words[at] === '--';
  flags.commandLength = words.length - at - Number(flags.hasSeparator);
  if (flags.verbose) flags.layer.logLevel ??= { where: '-v', text: 'debug' };
  return flags;
}
