// Makes one of our programs out of a [program:x] or an [eventlistener:x].
import { toBytes, toText } from '../../values/bytes.ts';
import { mostInstancesOf } from '../../plan/instance-command.ts';
import type { Machine } from '../../plan/machine.ts';
import { DEFAULT_PRIORITY, type Program, type Recipe, type WrittenKey } from '../../plan/plan.ts';
import { plainProgram, type Sizing, sizeOf } from '../../plan/program.ts';
import { type Findings, quote } from '../../values/raw-setting.ts';
import type { Resolved } from '../../options/resolve.ts';
import { NO_BREAK_SPACE, splitWords } from '../../values/words.ts';
import { LISTENER_PRIORITY, listenerOf } from './listener.ts';
import { logTargetOf } from '../../plan/supervisord/log-files.ts';
import { DEFAULT_ROTATION } from './main-section.ts';
import { ownKeyOf, withOwnKeys } from './own-keys.ts';
import { parentOf } from '../../plan/supervisord/paths.ts';
import type { LogPlaces, ProgramSection, Stream, StreamKeys } from '../../plan/supervisord/plan.ts';
import { expandFor, firstFailure, isNumbered, processScope, recipeOf } from '../../plan/supervisord/processes.ts';
import { secretProgramOf, secretsOf } from './secrets.ts';
import type { SectionReader } from './section.ts';
import { MAPPED_KEYS, withDerivedSettings, withKeysOf } from './settings.ts';
import { confine } from './users.ts';
import * as values from './values.ts';

/** What a program's section gets from the rest of the file, and from outside it. */
export interface Inheritance {
  readonly inherited: Resolved;
  readonly finish: (resolved: Resolved) => Resolved;
  readonly sizing: Sizing;
  /** [supervisord] names a user. */
  readonly isConfined: boolean;
  readonly userIdOf: (user: string) => string;
  readonly sharedEnvironment: ReadonlyMap<string, string>;
  readonly serverUrl: string | null;
  readonly logPlaces: LogPlaces;
  readonly machine: Machine;
  readonly findings: Findings;
}

const SHOWN_KEYS = [
  ...'command directory process_name numprocs_start umask redirect_stderr autostart'.split(' '),
  ...'stdout_logfile stderr_logfile events buffer_size'.split(' '),
];

/** What supervisord refuses though each value alone is valid. */
function checkCombinations(section: SectionReader, findings: Findings): void {
  const numprocs = section.value('numprocs', values.numprocs) ?? 1;
  const [name, count, killasgroup] = ['process_name', 'numprocs', 'killasgroup'].map((key) => section.entry(key));
  if (name && /[ :/\n]/.test(name.text.trim())) {
    findings.problem(name.where, 'a process_name cannot hold a space, a line end, ":" or "/". Remove it');
  }
  if (count && numprocs > 1 && !name?.text.includes('%(process_num)')) {
    const fix = 'Write process_name=%(program_name)s_%(process_num)02d';
    findings.problem((name ?? count).where, `with numprocs above 1, process_name must hold %(process_num). ${fix}`);
  }
  const killsAsGroup = section.value('killasgroup', values.boolean);
  if (killasgroup && killsAsGroup === false && section.value('stopasgroup', values.boolean)) {
    findings.problem(killasgroup.where, 'killasgroup=false contradicts stopasgroup=true. Remove one');
  }
}

/** Values are shown as written, and of the environment only the names. */
function detailsOf(section: SectionReader, first: Recipe, group: string): readonly WrittenKey[] {
  const keys = [
    ...SHOWN_KEYS,
    ...section
      .keys()
      .filter((key) => ownKeyOf(key) === 'dependsOn')
      .toReversed(),
  ];
  const written = keys.flatMap((key) => section.entry(key) ?? []);
  const names = first.variables.map((entry) => toText(entry.slice(0, entry.indexOf('='))));
  return [
    ...written.map(({ key, where, text }) => ({ name: key, where, text: text.trim() })),
    { name: 'environment', where: section.entry('environment')?.where ?? section.where, text: names.join(', ') },
    { name: 'group', where: section.where, text: group },
  ];
}

/** A warning about a command that supervisord would run too, but not as its author meant. */
function doubtAbout(data: ProgramSection): string | undefined {
  const words = splitWords(expandFor(data, 0, data.command), 'python');
  if (words.some(({ unquoted }) => unquoted.includes(toBytes('\u00a0')))) return `the command ${NO_BREAK_SPACE}`;
  const operator = words.map(({ unquoted }) => /^(\|\|?|&&?|\d?>>?)/.exec(unquoted)?.[0]).find(Boolean);
  const fix = 'For a shell, write command=sh -c "…"';
  return operator && `no shell runs the command, so "${operator}" is an argument, as under supervisord. ${fix}`;
}

/** supervisord reads three of them for each process, with the program's own variables, and so from `ofProcess`. */
function streamKeysOf(section: SectionReader, ofProcess: SectionReader, stream: Stream): StreamKeys {
  return {
    file: section.entry(`${stream}_logfile`) ?? null,
    maxBytes: ofProcess.value(`${stream}_logfile_maxbytes`, values.size) ?? DEFAULT_ROTATION.maxBytes,
    backups: ofProcess.value(`${stream}_logfile_backups`, values.count) ?? DEFAULT_ROTATION.backups,
    events: section.value(`${stream}_events_enabled`, values.boolean) ?? false,
    syslog: ofProcess.value(`${stream}_syslog`, values.boolean) ?? false,
    captureMaxBytes: section.value(`${stream}_capture_maxbytes`, values.size) ?? 0,
  };
}

function variablesMentionedIn(section: SectionReader): ProgramSection['variables'] {
  const texts = section.keys().map((key) => toBytes(section.entry(key)?.text ?? ''));
  const names = new Set(texts.flatMap((text) => text.match(/(?<=%\(ENV_)[^()]*/g) ?? []));
  return Object.fromEntries(
    [...names].flatMap((name) => {
      const value = section.scope.variable(name);
      return value === undefined ? [] : [[name, value]];
    }),
  );
}

function dataOf(section: SectionReader, numprocs: number, context: Inheritance): Omit<ProgramSection, 'command'> {
  const serverUrl = section.value('serverurl', values.anything)?.trim() ?? 'auto';
  const keys = {
    names: { ...section.scope.names, numprocs },
    variables: variablesMentionedIn(section),
    firstNumber: section.value('numprocs_start', values.integer) ?? 0,
    environment: section.entry('environment') ?? null,
  };
  const scope = numprocs > 0 ? section.attempt(() => processScope(keys, 0)) : undefined;
  const ofProcess = section.withScope(scope ?? section.scope);
  return {
    ...keys,
    sharedEnvironment: [...context.sharedEnvironment],
    directory: section.entry('directory') ?? null,
    processName: section.entry('process_name') ?? null,
    stdout: streamKeysOf(section, ofProcess, 'stdout'),
    stderr: streamKeysOf(section, ofProcess, 'stderr'),
    logPlaces: context.logPlaces,
    ownServerUrl: serverUrl.toLowerCase() === 'auto' ? null : serverUrl,
    serverUrl: context.serverUrl,
    ownPriority: section.value('priority', values.integer) ?? DEFAULT_PRIORITY,
    killsAsGroup: section.value('killasgroup', values.boolean) ?? section.value('stopasgroup', values.boolean) ?? false,
    secrets: [],
  };
}

/** supervisord refuses a log file whose directory is missing. */
function checkLogDirectories(data: ProgramSection, count: number, { machine, findings }: Inheritance): void {
  for (const stream of ['stdout', 'stderr'] as const) {
    const { file } = data[stream];
    if (!file) continue;
    const targets = Array.from({ length: isNumbered(data, file) ? count : 1 }, (_each, at) =>
      logTargetOf(data, at, stream),
    );
    if (targets.every((target) => target.kind !== 'file' || machine.isDirectory(parentOf(target.path)))) continue;
    findings.problemOnce(file.where, `${quote(file.text)} is in a directory that does not exist. Create it first`);
  }
}

function settingsOf(
  section: SectionReader,
  context: Inheritance,
): Pick<Program, 'dependsOn' | 'startRefusal'> & { readonly resolved: Resolved } {
  const { inherited, findings } = context;
  const mapped = withKeysOf(section, Object.keys(MAPPED_KEYS), inherited);
  const own = withOwnKeys(section, mapped, findings);
  const startSecsMs = section.value('startsecs', values.seconds) ?? 1000;
  const derived = withDerivedSettings(own.resolved, startSecsMs);
  const { resolved, startRefusal } = confine(
    derived,
    context.isConfined ? inherited : null,
    context.userIdOf,
    findings,
  );
  return { resolved: context.finish(resolved), dependsOn: own.dependsOn, startRefusal };
}

/** Undefined after a problem, and for `numprocs=0`. */
export function programOf(section: SectionReader, context: Inheritance): Program | undefined {
  const { sizing, findings } = context;
  const [name = '', group = ''] = ['program_name', 'group_name'].map((key) => toText(String(section.scope.names[key])));
  const { resolved, ...order } = settingsOf(section, context);
  const listener = section.header.startsWith('eventlistener:') ? listenerOf(section, findings) : null;
  const traits = {
    priority: section.value('priority', values.integer) ?? (listener ? LISTENER_PRIORITY : DEFAULT_PRIORITY),
    umask: section.value('umask', values.umask) ?? null,
    redirectStderr: section.value('redirect_stderr', values.boolean) ?? false,
    startsPaused: section.value('autostart', values.boolean) === false,
  };
  const count = mostInstancesOf(sizeOf(resolved, sizing));
  const keys = dataOf(section, count, context);
  checkCombinations(section, findings);
  if (count === 0) return undefined;
  const command = section.entry('command');
  if (!command) return findings.problem(section.where, `[${section.header}] has no command. Add a line command=…`);

  const data = { ...keys, command };
  const failure = firstFailure(data, count);
  if (failure) return findings.problemOnce(failure.where, failure.message);
  checkLogDirectories(data, count, context);
  const doubt = doubtAbout(data);
  if (doubt) findings.warning(command.where, doubt);

  const { settings, templates } = resolved;
  const secretUser = settings.user && templates?.user ? [[settings.user, templates.user] as const] : [];
  const recipe = recipeOf(data, 0);
  return {
    ...plainProgram(name, resolved, recipe, sizing),
    ...traits,
    ...order,
    group,
    listener,
    section: { ...data, secrets: [...secretUser, ...secretsOf(data)] },
    label:
      secretProgramOf(data, 0)?.[1]
        .replace(/^.*\/(?=.)/, '')
        .slice(0, 100) ?? null,
    details: detailsOf(section, recipe, group),
  };
}
