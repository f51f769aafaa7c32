// Every flag: those of the table of options, and the few that are only flags.
import { defaultTextOf, flagOf, optionOf } from '../config/options/names.ts';
import { OPTION_GROUPS, type OptionKey } from '../config/options/options.ts';
import type { RawText } from '../config/values/raw-setting.ts';
import type { CommandLine } from '../config/read-plan.ts';

export interface Flags extends CommandLine {
  readonly keysAfterSeparator: Set<OptionKey>;
  readonly configs: RawText[];
  readonly moreCleanCodes: RawText[];
  warnsOnReap: boolean;
  parentDeathSignal: RawText | undefined;
  /** `check --exit` */
  readonly exits: RawText[];
  /** `-v` */
  verbose: boolean;
  request: 'summary' | 'help' | 'version' | undefined;
  /** How many of the last words are the command. */
  commandLength: number;
  /** A `--` comes before the command. */
  hasSeparator: boolean;
}

export interface Flag {
  readonly group: string;
  readonly short?: string;
  readonly long?: string;
  /** A switch has none. */
  readonly placeholder?: string | null;
  /** Set where the flag is an option's own name. */
  readonly key?: OptionKey;
  readonly help: () => string;
  /** A switch is given `true` or `false`. */
  readonly take: (flags: Flags, text: string) => unknown;
}

export function noFlags(): Flags {
  return {
    layer: {},
    keysAfterSeparator: new Set(),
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

function record(flags: Flags, key: OptionKey, text: string): void {
  const raw = { where: flagOf(key), text };
  const earlier = flags.layer[key];
  if (flags.hasSeparator) flags.keysAfterSeparator.add(key);
  const items = earlier && 'items' in earlier ? earlier.items : [];
  if (!optionOf(key).type.isList) flags.layer[key] = raw;
  // As with a variable: `--stop-on "$UNSET"` must not leave nothing that means stop.
  else if (text.trim() !== '') flags.layer[key] = { where: raw.where, items: [...items, raw] };
}

function flagsOfOption(group: string, key: OptionKey): readonly Flag[] {
  const { short, placeholder, help, initial } = optionOf(key);
  const long = flagOf(key);
  const described = (): string => `${help.replaceAll('`', '')} (default: ${defaultTextOf(key)})`;
  const own: Flag = {
    group,
    short: short && `-${short}`,
    long,
    placeholder,
    key,
    help: described,
    take: (flags, text) => record(flags, key, text),
  };
  if (initial !== true) return [own];
  return [
    own,
    {
      group,
      long: `--no-${long.slice(2)}`,
      help: () => 'Turn that off',
      take: (flags, text) => record(flags, key, String(text !== 'true')),
    },
  ];
}

export function flagTable(withExit: boolean): readonly Flag[] {
  const group = 'As in tini and dumb-init';
  const exit: Flag = {
    group: 'Other',
    long: '--exit',
    placeholder: 'CODE',
    help: () => 'Explain this exit code or signal',
    take: (flags, text) => flags.exits.push({ where: '--exit', text }),
  };
  return [
    ...Object.entries(OPTION_GROUPS).flatMap(([title, keys]) => keys.flatMap((key) => flagsOfOption(title, key))),
    {
      group,
      short: '-e',
      placeholder: 'CODE',
      help: () => 'Add one clean exit code',
      take: (flags, text) => flags.moreCleanCodes.push({ where: '-e', text }),
    },
    {
      group,
      short: '-v',
      long: '--verbose',
      help: () => 'The same as --log-level debug',
      take: (flags, text) => (flags.verbose = text === 'true'),
    },
    {
      group,
      short: '-w',
      help: () => 'Warn when an orphan is reaped',
      take: (flags, text) => (flags.warnsOnReap = text === 'true'),
    },
    {
      group,
      short: '-p',
      placeholder: 'SIG',
      help: () => "Receive this signal when runagain's parent dies",
      take: (flags, text) => (flags.parentDeathSignal = { where: '-p', text }),
    },
    { group, short: '-s', help: () => 'Adopt orphans when not PID 1. Always on', take: () => {} },
    {
      group,
      short: '-c',
      long: '--single-child',
      help: () => 'Signal only the command. Already the default',
      take: () => {},
    },
    {
      group: 'Other',
      long: '--config',
      placeholder: 'FILE',
      help: () => 'Read settings and programs from a YAML, JSON or supervisord file',
      take: (flags, text) => flags.configs.push({ where: '--config', text }),
    },
    ...(withExit ? [exit] : []),
    {
      group: 'Other',
      short: '-V',
      long: '--version',
      help: () => 'Print the version',
      take: (flags) => (flags.request = 'version'),
    },
    { group: 'Other', short: '-h', help: () => 'Print a summary', take: (flags) => (flags.request = 'summary') },
    {
      group: 'Other',
      long: '--help',
      help: () => 'Print this help',
      take: (flags) => (flags.request = 'help'),
    },
  ];
}

/** As in the help: `-r, --rewrite <FROM:TO>`. */
export function syntaxOf({ short, long, placeholder }: Flag): string {
  return [short, long].filter(Boolean).join(', ') + (placeholder ? ` <${placeholder}>` : '');
}
