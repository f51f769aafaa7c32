// [supervisord], and the servers: what is about the supervisor and not about a program.
import { toText } from '../../values/bytes.ts';
import type { Machine } from '../../plan/machine.ts';
import { BadValue, type Findings } from '../../values/raw-setting.ts';
import type { Scope } from '../../plan/supervisord/expand.ts';
import type { Sections } from '../../plan/supervisord/ini.ts';
import { absolutePath, normalPath, parentOf } from '../../plan/supervisord/paths.ts';
import type { LogPlaces, SupervisordPlan } from '../../plan/supervisord/plan.ts';
import { SectionReader } from './section.ts';
import { inetServerOf, serverUrlOf, unixServerOf } from './servers.ts';
import type { Overrides, Usage } from './usage.ts';
import * as values from './values.ts';

export type { Overrides };

export const DEFAULT_ROTATION = { maxBytes: 50 * 1024 * 1024, backups: 10 };
// Where its output is shown anyway, an AUTO log is only for `supervisorctl tail`, and must not fill /tmp.
const SMALL_ROTATION = { maxBytes: 256 * 1024, backups: 1 };

/** A flag's value is not expanded, so its percent signs are escaped. */
export function applyOverrides(sections: Sections, overrides: Overrides): void {
  const section = sections.get('supervisord') ?? { where: 'supervisord', entries: new Map() };
  for (const [key, { where, text }] of Object.entries(overrides)) {
    section.entries.set(key, { key, where, source: { name: where, here: '' }, text: text.replaceAll('%', '%%') });
    sections.set('supervisord', section);
  }
}

export const serverHeaders = (sections: Sections, kind: string): readonly string[] =>
  [...sections.keys()].filter((header) => header === kind || header.startsWith(`${kind}:`));

function variableOf(machine: Machine, name: string): string | undefined {
  return toText(machine.variable(name) ?? '') || undefined;
}

/** Reads paths. supervisord refuses one whose directory is missing. */
function pathReaders(machine: Machine): Record<'any' | 'file' | 'directory', (text: string) => string> {
  const any = (text: string): string => {
    if (text.trim() === '') throw new BadValue('is empty. Give a path');
    return normalPath(absolutePath(text.trim(), machine.startDirectory(), variableOf(machine, 'HOME') ?? null));
  };
  const checked = (directoryOf: (path: string) => string, complaint: string) => (text: string) => {
    if (!machine.isDirectory(directoryOf(any(text)))) throw new BadValue(`${complaint}. Create it first`);
    return any(text);
  };
  return {
    any,
    file: checked(parentOf, 'is in a directory that does not exist'),
    directory: checked((path) => path, 'is not a directory that exists'),
  };
}

interface MainContext {
  readonly machine: Machine;
  readonly usage: Usage;
  /** The servers' sections see the environment of [supervisord], which its own keys do not. */
  readonly serverScope: Scope;
  readonly findings: Findings;
}

export function readMainSection(
  sections: Sections,
  section: SectionReader,
  { machine, usage, serverScope, findings }: MainContext,
): Omit<SupervisordPlan, 'groups'> {
  const paths = pathReaders(machine);
  const fileOf = (key: string, usual: string | null): string | null =>
    section.value(key, paths.file) ?? (usual && paths.any(usual));
  const serverSection = (kind: string): SectionReader | undefined => {
    const [header] = serverHeaders(sections, kind);
    return header === undefined ? undefined : new SectionReader(sections, header, serverScope, findings);
  };
  const [unix, inet] = [serverSection('unix_http_server'), serverSection('inet_http_server')];
  const unixServer = unix ? unixServerOf(unix, paths.any, findings) : null;
  const inetServer = inet && usage.opensPort ? inetServerOf(inet, findings) : null;
  const usualLog = usage.showsUnnamedOutput ? null : 'supervisord.log';
  const logPath = section.entry('logfile')?.text === 'syslog' ? null : fileOf('logfile', usualLog);
  const rotation = {
    maxBytes: section.value('logfile_maxbytes', values.size) ?? DEFAULT_ROTATION.maxBytes,
    backups: section.value('logfile_backups', values.count) ?? DEFAULT_ROTATION.backups,
  };
  const temporary = ['TMPDIR', 'TEMP', 'TMP'].flatMap((name) => variableOf(machine, name) ?? []);
  for (const key of ['nocleanup', 'strip_ansi']) section.value(key, values.boolean);
  return {
    staysWhenIdle: usage.isDaemon,
    remembersPauses: usage.remembersPauses,
    pidFile: fileOf('pidfile', usage.isDaemon ? 'supervisord.pid' : null),
    logFile: logPath === null ? null : { path: logPath, ...rotation },
    logLevel: section.value('loglevel', values.logLevel) ?? 'info',
    nodaemon: section.value('nodaemon', values.boolean) ?? false,
    silent: section.value('silent', values.boolean) ?? false,
    directory: section.value('directory', paths.directory) ?? null,
    umask: section.value('umask', values.umask) ?? 0o22,
    user: section.value('user', values.user) ?? null,
    identifier: section.value('identifier', values.anything) ?? 'supervisor',
    childLogDir:
      section.value('childlogdir', paths.directory) ??
      paths.any(temporary.find((path) => machine.isDirectory(path)) ?? '/tmp'),
    minFds: section.value('minfds', values.count) ?? 1024,
    minProcs: section.value('minprocs', values.count) ?? 200,
    unixServer,
    inetServer,
    serverUrl: serverUrlOf(unixServer, inetServer),
  };
}

/** `hasPrinter` is whether one of the file's listeners prints the programs' output. */
export function logPlacesOf(
  main: Omit<SupervisordPlan, 'groups'>,
  { machine, usage }: MainContext,
  hasPrinter: boolean,
): LogPlaces {
  const { nodaemon, directory, unixServer, childLogDir, identifier } = main;
  const most = usage.showsUnnamedOutput ? SMALL_ROTATION : null;
  return {
    // supervisord opens a program's log after it has gone into the background, and so changed its directory.
    directory: (nodaemon ? null : directory) ?? machine.startDirectory(),
    home: variableOf(machine, 'HOME') ?? null,
    auto: unixServer || !usage.showsUnnamedOutput ? { directory: childLogDir, identifier, most } : null,
    showsAuto: usage.showsUnnamedOutput && !hasPrinter,
  };
}

/** What the command line of `supervisord` says. */
export interface StandIn {
  readonly configPath: string;
  readonly overrides: Overrides;
}
