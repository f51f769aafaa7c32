// Reads a supervisord file, by the rules of supervisord 4.2, into the same programs as any other file.
import { toBytes } from '../../values/bytes.ts';
import { MOST_INSTANCES } from '../../values/limits.ts';
import { DEFAULT_PRIORITY, type Program } from '../../plan/plan.ts';
import { NAME_IS_ALL } from '../../plan/program.ts';
import { BadValue, Findings, quote } from '../../values/raw-setting.ts';
import { reading } from '../../plan/supervisord/bad-entry.ts';
import { parseEnvironment } from '../../plan/supervisord/environment.ts';
import { expand, expandBytes, type Scope, withVariables } from '../../plan/supervisord/expand.ts';
import { readIncludes } from './includes.ts';
import { readIni, type Sections } from '../../plan/supervisord/ini.ts';
import { checkNames, kindOf } from './keys.ts';
import { resultHandlerOf } from './listener.ts';
import { warnOfLosses } from './losses.ts';
import { applyOverrides, logPlacesOf, readMainSection, serverHeaders } from './main-section.ts';
import type { Group, SupervisordPlan } from '../../plan/supervisord/plan.ts';
import { type Inheritance, programOf } from './program.ts';
import { SectionReader } from './section.ts';
import { inetServerOf } from './servers.ts';
import { withKeysOf } from './settings.ts';
import { type Overrides, usageOf } from './usage.ts';
import { userIds } from './users.ts';
import * as values from './values.ts';

type NamedGroup = Omit<Group, 'programs'>;

const LONGEST_NAME = 200;

/** supervisord expands this one twice, so its files write a percent sign as %%%%. Here %% does too. */
function sharedEnvironment(section: SectionReader): ReadonlyMap<string, string> {
  const entry = section.entry('environment');
  const parse = (once: string): ReadonlyMap<string, string> => {
    let twice = once;
    try {
      twice = expandBytes(once, section.scope);
    } catch (error) {
      if (!(error instanceof BadValue)) throw error;
    }
    return parseEnvironment(twice);
  };
  return (entry && section.attempt(() => reading(entry, () => parse(expand(entry, section.scope))))) ?? new Map();
}

function objectionToName(name: string, kind: string): string | null {
  if (name === 'all' && kind !== 'group:') return NAME_IS_ALL;
  if (name === '' || /[ :/]/.test(name)) return 'cannot be used as a name. Use one with no space, ":" or "/"';
  return name.length > LONGEST_NAME ? `is too long for a name. Use ${LONGEST_NAME} characters at most` : null;
}

/** The names of the sections of these kinds, by header. */
function namesOf(kinds: readonly string[], sections: Sections, findings: Findings): ReadonlyMap<string, string> {
  const places = new Map<string, string>();
  const names = new Map<string, string>();
  for (const [header, { where }] of sections) {
    const kind = kindOf(header);
    if (!kinds.includes(kind)) continue;
    const name = header.slice(kind.length).trim();
    const earlier = places.get(name);
    const objection = earlier
      ? `is the name of the section at ${earlier} too. Rename one`
      : objectionToName(name, kind);
    if (objection) findings.problem(where, `${quote(name)} ${objection}`);
    else names.set(header, name);
    places.set(name, where);
  }
  return names;
}

/** By the name of each program that is in one. */
function groupsOf(
  sections: Sections,
  names: ReadonlyMap<string, string>,
  programs: readonly string[],
  scope: Scope,
  findings: Findings,
): Map<string, NamedGroup> {
  const groups = new Map<string, NamedGroup>();
  for (const [header, name] of names) {
    if (findings.isFull) break;
    const section = new SectionReader(sections, header, scope, findings);
    const group = { name, priority: section.value('priority', values.integer) ?? DEFAULT_PRIORITY };
    section.value('programs', (text) => {
      for (const [index, member] of (text === '' ? [] : text.split(',').map((each) => each.trim())).entries()) {
        const which = `has a name, its number ${index + 1},`;
        if (!programs.includes(member))
          throw new BadValue(`${which} with no [program:…] section. Add one, or remove it`);
        if (groups.has(member))
          throw new BadValue(`${which} that is already in a group. Put each program in one group`);
        groups.set(member, group);
      }
    });
  }
  return groups;
}

function programScope(scope: Scope, name: string, group: string): Scope {
  return { ...scope, names: { ...scope.names, program_name: toBytes(name), group_name: toBytes(group) } };
}

type Ranked = Pick<Group, 'name' | 'priority'>;

const byPriorityAndName = (one: Ranked, other: Ranked): number =>
  one.priority - other.priority || Number(one.name > other.name) - Number(one.name < other.name);

/** `declared` has those that may have been left with no program, as by `numprocs=0`. */
function groupListOf(programs: readonly Program[], declared: readonly string[]): readonly Group[] {
  const groups = new Map<string, Group>(
    declared.map((name) => [name, { name, priority: DEFAULT_PRIORITY, programs: [] }]),
  );
  for (const { name: program, group, priority } of programs) {
    const name = group ?? program;
    groups.set(name, { name, priority, programs: [...(groups.get(name)?.programs ?? []), program] });
  }
  return [...groups.values()].toSorted(byPriorityAndName);
}

/** `--config` leaves the port out, but `check` is how a file is tried before the switch. */
function warnOfLatentMistakes(sections: Sections, scope: Scope, findings: Findings): void {
  const latent = new Findings();
  const [port] = serverHeaders(sections, 'inet_http_server');
  if (port !== undefined) inetServerOf(new SectionReader(sections, port, scope, latent), latent);
  for (const problem of latent.problems) findings.warning('refused under the name supervisord', problem);
}

export interface SupervisordContext
  extends Pick<Inheritance, 'inherited' | 'finish' | 'sizing' | 'machine' | 'findings'> {
  /** Null unless runagain was called by the name `supervisord`. */
  readonly overrides: Overrides | null;
}

export interface SupervisordFile {
  readonly programs: readonly Program[];
  readonly supervisord: SupervisordPlan | null;
}

export function readSupervisordFile(file: string, text: string, context: SupervisordContext): SupervisordFile {
  const { machine, findings } = context;
  const usage = usageOf(context.overrides);
  const problemsBefore = findings.problemCount;
  const sections: Sections = new Map();
  const here = machine.directoryOf(file);
  const outer: Scope = {
    names: { here: toBytes(here), host_node_name: toBytes(machine.hostName()) },
    variable: (name) => machine.variable(name),
  };
  readIni(text, { name: file, here }, sections, findings);
  const whyEmpty = readIncludes(sections, outer, machine, findings);
  if (usage.isDaemon && !sections.has('supervisord') && findings.problemCount === problemsBefore) {
    findings.problem(file, 'there is no [supervisord] section. Add one, even if it is empty');
  }
  checkNames(sections, findings);
  applyOverrides(sections, usage.overrides);

  const mainSection = new SectionReader(sections, 'supervisord', outer, findings);
  const shared = sharedEnvironment(mainSection);
  const scope = withVariables(outer, shared);
  const mainContext = { machine, usage, serverScope: scope, findings };
  const main = readMainSection(sections, mainSection, mainContext);
  const names = namesOf(['program:', 'eventlistener:'], sections, findings);
  if (names.size > MOST_INSTANCES) {
    findings.problem(file, `there are ${names.size} programs. Use ${MOST_INSTANCES} instances at most, in all`);
    return { programs: [], supervisord: null };
  }
  const members = [...names].flatMap(([header, name]) => (kindOf(header) === 'program:' ? name : []));
  const groupNames = namesOf(['group:'], sections, findings);
  const groups = groupsOf(sections, groupNames, members, scope, findings);
  const readers = Array.from(
    names,
    ([header, name]) =>
      new SectionReader(sections, header, programScope(scope, name, groups.get(name)?.name ?? name), findings),
  );
  const inheritance: Inheritance = {
    ...context,
    inherited: withKeysOf(mainSection, ['user'], context.inherited),
    isConfined: main.user !== null,
    userIdOf: userIds(machine),
    sharedEnvironment: shared,
    serverUrl: main.serverUrl,
    logPlaces: logPlacesOf(
      main,
      mainContext,
      readers.some((section) => resultHandlerOf(section) === 'supervisor-stdout'),
    ),
  };
  // A group starts and stops as one, by its own priority. Its members' priorities only order their starts.
  const programs = readers
    .flatMap((section) => programOf(section, inheritance) ?? [])
    .toSorted(byPriorityAndName)
    .map((program) => ({ ...program, priority: groups.get(program.name)?.priority ?? program.priority }));
  warnOfLosses(file, sections, [mainSection, ...readers], usage.opensPort, findings);
  if (!usage.opensPort && findings.problemCount === problemsBefore) warnOfLatentMistakes(sections, scope, findings);
  if (!usage.isDaemon && programs.every(({ listener }) => listener) && findings.problemCount === problemsBefore) {
    findings.problem(
      file,
      `there is no program to run. ${whyEmpty ?? 'Add a [program:NAME] section, with numprocs above 0'}`,
    );
  }
  const declared = [...groupNames.values(), ...[...names.values()].filter((name) => !groups.has(name))];
  return { programs, supervisord: { ...main, groups: groupListOf(programs, declared) } };
}
