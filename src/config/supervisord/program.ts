// Makes one of our programs out of a [program:x].
import { DEFAULT_PRIORITY, type Detail } from '../plan.ts';
import { type Draft, draftOf, type Surroundings } from '../program.ts';
import type { Findings } from '../raw-setting.ts';
import type { Resolved } from '../resolve.ts';
import { toText } from '../bytes.ts';
import { expand } from './expand.ts';
import { LOG_FILE_KEYS } from './keys.ts';
import { type Process, processOf } from './processes.ts';
import { BadEntry, reading, type SectionReader } from './section.ts';
import { MAPPED_KEYS, withKeysOf } from './settings.ts';
import * as values from './values.ts';

export interface Inheritance {
  readonly inherited: Resolved;
  readonly finish: (resolved: Resolved) => Resolved;
  readonly around: Surroundings;
  readonly findings: Findings;
}

const SHOWN_KEYS = ['command', 'directory', 'process_name', 'numprocs_start', 'umask', 'redirect_stderr', 'autostart'];

/** What supervisord refuses though each value alone is valid. */
function checkCombinations(section: SectionReader, numprocs: number, findings: Findings): void {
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
function detailsOf(section: SectionReader, first: Process, group: string): readonly Detail[] {
  const written = SHOWN_KEYS.flatMap((key) => section.entry(key) ?? []);
  const names = first.variables.map((entry) => toText(entry.slice(0, entry.indexOf('='))));
  return [
    ...written.map(({ key, where, text }) => ({ name: key, where, text: text.trim() })),
    { name: 'environment', where: section.entry('environment')?.where ?? section.where, text: names.join(', ') },
    { name: 'group', where: section.where, text: group },
  ];
}

function concealer(secrets: ReadonlyMap<string, string>): (message: string) => string {
  return (message) => {
    const texts = [...secrets.keys()].filter(Boolean).toSorted((one, other) => other.length - one.length);
    if (texts.length === 0) return message;
    const choices = texts.map((text) => text.replace(/\W/g, '\\$&')).join('|');
    return message.replace(new RegExp(`(?<!\\w)(?:${choices})(?!\\w)`, 'g'), (text) => secrets.get(text) ?? '');
  };
}

/** Undefined after a problem, and for `numprocs=0`. `shared` is the environment of [supervisord]. */
export function programOf(
  section: SectionReader,
  shared: ReadonlyMap<string, string>,
  { inherited, finish, around, findings }: Inheritance,
): Draft | undefined {
  const name = String(section.scope.names.program_name);
  const group = String(section.scope.names.group_name);
  const resolved = finish(withKeysOf(section, Object.keys(MAPPED_KEYS), inherited));
  const firstNumber = section.value('numprocs_start', values.integer) ?? 0;
  const traits = {
    priority: section.value('priority', values.integer) ?? DEFAULT_PRIORITY,
    umask: section.value('umask', values.umask) ?? null,
    redirectStderr: section.value('redirect_stderr', values.boolean) ?? false,
    startsPaused: section.value('autostart', values.boolean) === false,
  };
  const command = section.entry('command');
  const draft = draftOf(name, resolved, (instance) => processAt(instance), around);
  checkCombinations(section, draft.instances, findings);
  if (draft.instances === 0) return undefined;
  if (!command) return findings.problem(section.where, `[${section.header}] has no command. Add a line command=…`);

  const { settings, templates } = resolved;
  const secrets = new Map(settings.user && templates?.user ? [[settings.user, templates.user]] : []);
  const processAt = (instance: number): Process => {
    const names = { process_num: firstNumber + instance, numprocs: draft.instances };
    const process = processOf(section, command, names, shared);
    for (const [real, shown] of process.secrets) secrets.set(real, shown);
    return process;
  };
  const checkUpTo = (instances: number): void => {
    for (let instance = 0; instance < instances; instance++) processAt(instance);
  };
  const first = section.attempt(() => {
    checkUpTo(draft.instances);
    const process = processAt(0);
    for (const entry of LOG_FILE_KEYS.flatMap((key) => section.entry(key) ?? [])) {
      reading(entry, () => expand(entry, process.scope));
    }
    return process;
  });
  if (!first) return undefined;
  if (first.doubt) findings.warning(command.where, first.doubt);

  return {
    ...draft,
    ...traits,
    group,
    label: first.shownProgram?.replace(/^.*\/(?=.)/, '').slice(0, 100) ?? null,
    details: detailsOf(section, first, group),
    processNameOf: (instance) => processAt(instance).shownName,
    conceal: concealer(secrets),
    objectionTo(instances: number): string | null {
      try {
        checkUpTo(instances);
        return null;
      } catch (error) {
        if (!(error instanceof BadEntry)) throw error;
        return `${error.where}: ${error.message}`;
      }
    },
  };
}
