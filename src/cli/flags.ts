// Turns the command line into one layer of settings. No library does this as we need: Commander stops at the first
// mistake and cannot take a very long command, and neither it nor parseArgs lets a switch have an optional value.
import { adviceForForeignName } from '../config/values/foreign-names.ts';
import { suggestionFor } from '../config/values/nearest.ts';
import type { Findings } from '../config/values/raw-setting.ts';
import { truthOf } from '../config/values/syntaxes.ts';
import { type Flag, type Flags, flagTable, noFlags, syntaxOf } from './flag-table.ts';

/** One flag as it was written, with the value that was attached to it. */
interface Use {
  readonly name: string;
  readonly flag: Flag | undefined;
  readonly value?: string;
}

const LONGEST_CLUSTER = 256;

const isOption = (word: string): boolean => word.startsWith('-') && !/^-(-?|\d*\.?\d+)$/.test(word);

export const isConfigName = (word: string): boolean => /\.(ya?ml|jsonc?|conf|ini|cfg)$/i.test(word);

const STAND_IN = 'To keep a supervisord command line as it is, see runagain install --as-supervisord';

/** For those who put runagain where `supervisord` stood. */
function supervisordHint(name: string): string | undefined {
  if (name === '--configuration') return `Write --config FILE. ${STAND_IN}`;
  if (!/^(-n|-nc|--nodaemon)$/.test(name)) return undefined;
  return `runagain always stays in the foreground, so write just runagain --config FILE. ${STAND_IN}`;
}

/** `--hold=always` is one use, and `-ge3` is two. */
function usesIn(word: string, table: readonly Flag[]): readonly Use[] {
  if (word.startsWith('--')) {
    const [name = '', ...value] = word.split('=');
    return [
      { name, flag: table.find(({ long }) => long === name), value: value.length > 0 ? value.join('=') : undefined },
    ];
  }
  const [name, rest] = [word.slice(0, 2), word.slice(2)];
  const flag = table.find(({ short }) => short === name);
  if (!flag || (!flag.placeholder && rest.length > LONGEST_CLUSTER))
    return [{ name: word.split('=')[0] ?? word, flag: undefined }];
  if (rest === '' || flag.placeholder) return [{ name, flag, value: rest || undefined }];
  return [{ name, flag }, ...usesIn(`-${rest}`, table)];
}

/** True if the next word is probably its value. */
function reportUnknown(
  { name, value }: Use,
  next: string | undefined,
  table: readonly Flag[],
  findings: Findings,
): boolean {
  const hint = supervisordHint(name);
  if (hint) {
    findings.problem(name, `unknown option. ${hint}`);
    return ['-nc', '--configuration'].includes(name) && value === undefined;
  }
  const foreign = adviceForForeignName(name, value ?? next);
  if (foreign) {
    findings.problem(name, `unknown option. ${foreign}`);
    return value === undefined;
  }
  const known = table.flatMap(({ long }) => long ?? []);
  const meant = name.startsWith('--') ? suggestionFor(name, known) : undefined;
  const isNearMiss = meant !== undefined;
  findings.problem(name, `unknown option. ${isNearMiss ? `Did you mean ${meant}?` : 'See runagain --help'}`);
  return isNearMiss && value === undefined && table.some(({ long, placeholder }) => long === meant && placeholder);
}

export function readFlags(words: readonly string[], withExit: boolean, findings: Findings): Flags {
  const flags = noFlags();
  const lastSeparator = words.lastIndexOf('--');
  let table: readonly Flag[] | undefined;
  let at = 0;
  for (let word = words[at]; word !== undefined && !findings.isFull; word = words[at]) {
    if (word === '--') {
      at++;
      // Options may follow the first one, which is where `docker run` puts them under ENTRYPOINT ["runagain", "--"].
      if (flags.hasSeparator) break;
      flags.hasSeparator = true;
      continue;
    }
    if (!isOption(word)) break;
    table ??= flagTable(withExit);
    const uses = usesIn(word, table);
    const next = words[++at];
    for (const use of uses) {
      const { flag, value } = use;
      if (!flag || (value !== undefined && !flag.placeholder && !flag.key)) {
        if (reportUnknown(use, next, table, findings) && next !== undefined && !next.startsWith('-')) at++;
      } else if (
        use.name === '-c' &&
        use === uses.at(-1) &&
        next !== undefined &&
        !next.startsWith('-') &&
        isConfigName(next)
      ) {
        // Any other word after dumb-init's -c is the command.
        findings.problem(
          '-c',
          `this is dumb-init's --single-child, which takes no file. Write --config ${next}. ${STAND_IN}`,
        );
        at++;
      } else if (value !== undefined) {
        flag.take(flags, value);
      } else if (flag.placeholder) {
        const problem = `has no value${next === undefined ? '' : ' before "--"'}. Write ${syntaxOf(flag)}`;
        if (next === undefined || next === '--') findings.problem(flag.long ?? word, problem);
        else flag.take(flags, next);
        if (next !== undefined) at++;
      } else {
        // With no `--` to come, `runagain -g true` runs the program called true.
        const truth = use === uses.at(-1) && next !== undefined && lastSeparator > at ? truthOf(next) : undefined;
        flag.take(flags, String(truth ?? true));
        if (truth !== undefined) at++;
      }
    }
  }
  flags.commandLength = words.length - at;
  if (flags.verbose) flags.layer.logLevel ??= { where: '-v', text: 'debug' };
  return flags;
}
