// supervisord's command line. Each flag but the first few takes the place of the key of its name in [supervisord].
import { existsSync } from 'node:fs';
import type { StandIn } from '../../config/sources/supervisord/main-section.ts';
import { quote, type RawText } from '../../config/values/raw-setting.ts';
import { Refusal } from '../../system/errors.ts';
import { SUPERVISORD_VERSION } from '../version.ts';
import { defaultConfigPaths, findDefaultConfig } from './default-file.ts';
import { getopt, type OptionSpec } from './getopt.ts';

const FLAGS: readonly (OptionSpec & { readonly help?: string })[] = [
  { short: 'c', long: 'configuration', value: 'FILE', help: 'Read this file instead of searching for one' },
  { short: 'h', long: 'help', help: 'Print this help' },
  { short: '?', long: 'help' },
  { short: 'v', long: 'version', help: 'Print the version of supervisord that this follows' },
  { long: 'profile_options', value: 'LIST' },
  { short: 'n', long: 'nodaemon', help: 'Stay in the foreground' },
  { short: 's', long: 'silent', help: "Keep supervisord's log off stdout" },
  { short: 'u', long: 'user', value: 'USER', help: 'Run as this user' },
  { short: 'm', long: 'umask', value: 'MASK', help: 'The umask in the background' },
  { short: 'd', long: 'directory', value: 'DIR', help: 'The directory in the background' },
  { short: 'l', long: 'logfile', value: 'FILE', help: "Where supervisord's log goes" },
  { short: 'y', long: 'logfile_maxbytes', value: 'SIZE', help: 'Rotate that log at this size' },
  { short: 'z', long: 'logfile_backups', value: 'N', help: 'Keep this many rotated logs' },
  { short: 'e', long: 'loglevel', value: 'LEVEL', help: 'critical, error, warn, info or debug' },
  { short: 'j', long: 'pidfile', value: 'FILE', help: 'Where the pid goes' },
  { short: 'i', long: 'identifier', value: 'TEXT', help: 'The name in the API and in events' },
  { short: 'q', long: 'childlogdir', value: 'DIR', help: 'Where AUTO logs go' },
  { short: 'a', long: 'minfds', value: 'N', help: 'Raise the limit on open files to this' },
  { long: 'minprocs', value: 'N', help: 'Raise the limit on processes to this' },
  { short: 'k', long: 'nocleanup', help: 'Accepted, and has no effect' },
  { short: 't', long: 'strip_ansi', help: 'Accepted, and has no effect' },
];

function helpOf(programPath: string): string {
  const rows = FLAGS.flatMap(({ short, long, value = '', help }) =>
    help ? `  ${`${short ? `-${short},` : '   '} --${long} ${value}`.padEnd(29)}${help}\n` : [],
  );
  const about = "This is runagain, in supervisord's place. Set its own options with RUNAGAIN_\nvariables.";
  return `Usage: ${programPath} [options]\n\n${about}\n\nOptions:\n${rows.join('')}`;
}

function configPathOf(named: string | undefined, programPath: string): string {
  if (named !== undefined && !existsSync(named))
    throw new Refusal(`could not find config file ${named}. Check the path, and that it is mounted`);
  const found = named ?? findDefaultConfig(programPath);
  if (found !== undefined) return found;
  const places = defaultConfigPaths(programPath).join(', ');
  throw new Refusal(`No config file found at default paths (${places}). Name one with -c FILE`);
}

/** Returns text to print, for -h and -v. Throws a Refusal for a mistake. */
export function readFlags(words: readonly string[], programPath: string): StandIn | string {
  const { options, rest } = getopt(words, FLAGS);
  if (rest[0] !== undefined)
    throw new Refusal(`positional arguments are not supported: ${quote(rest[0])}. Name the file with -c FILE`);
  const given: Record<string, RawText> = {};
  for (const { spec, flag, text } of options) {
    if (spec.long === 'help') return helpOf(programPath);
    if (spec.long === 'version') return `${SUPERVISORD_VERSION}\n`;
    if (given[spec.long]) throw new Refusal(`conflicting command line option '${flag}'. Give it once`);
    given[spec.long] = { where: flag, text: spec.value ? text : 'true' };
  }
  const { configuration, profile_options: profile, ...overrides } = given;
  if (profile) throw new Refusal("--profile_options asks for Python's profiler, which runagain lacks. Drop the flag");
  return { configPath: configPathOf(configuration?.text, programPath), overrides };
}
