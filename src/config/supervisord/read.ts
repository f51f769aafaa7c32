// Reads a supervisord file, by the rules of supervisord 4.2, into the same programs as any other file.
import { toBytes } from '../bytes.ts';
import { MOST_INSTANCES } from '../limits.ts';
import type { Machine } from '../machine.ts';
import { DEFAULT_PRIORITY } from '../plan.ts';
import { type Draft, objectionToName } from '../program.ts';
import { BadValue, type Findings, quote } from '../raw-setting.ts';
import { parseEnvironment } from './environment.ts';
import { expand, expandBytes, type Scope, withVariables } from './expand.ts';
import { readIncludes } from './includes.ts';
import { readIni, type Sections } from './ini.ts';
import { checkNames, checkUnusedValues, kindOf, warnOfLosses } from './keys.ts';
import { type Inheritance, programOf } from './program.ts';
import { reading, SectionReader } from './section.ts';
import { withKeysOf } from './settings.ts';
import * as values from './values.ts';

interface Group {
  readonly name: string;
  readonly priority: number;
}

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

/** The names of the sections of one kind, by header. */
function namesOf(kind: string, sections: Sections, findings: Findings): ReadonlyMap<string, string> {
  const places = new Map<string, string>();
  const names = new Map<string, string>();
  for (const [header, { where }] of sections) {
    if (kindOf(header) !== kind) continue;
    const name = header.slice(kind.length).trim();
    const earlier = places.get(name);
    const objection = earlier ? `is the name of the section at ${earlier} too. Rename one` : objectionToName(name);
    if (objection) findings.problem(where, `${quote(name)} ${objection}`);
    else names.set(header, name);
    places.set(name, where);
  }
  return names;
}

/** By the name of each program that is in one. */
function groupsOf(
  sections: Sections,
  programs: readonly string[],
  scope: Scope,
  findings: Findings,
): Map<string, Group> {
  const groups = new Map<string, Group>();
  for (const [header, name] of namesOf('group:', sections, findings)) {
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

export function readSupervisordFile(file: string, text: string, context: Inheritance & { machine: Machine }): Draft[] {
  const { machine, findings } = context;
  const problemsBefore = findings.problemCount;
  const sections: Sections = new Map();
  const here = machine.directoryOf(file);
  const outer: Scope = {
    names: { here: toBytes(here), host_node_name: toBytes(machine.hostName()) },
    variable: (name) => machine.variable(name),
  };
  readIni(text, { name: file, here }, sections, findings);
  const whyEmpty = readIncludes(sections, outer, machine, findings);
  checkNames(sections, findings);

  const supervisord = new SectionReader(sections, 'supervisord', outer, findings);
  const shared = sharedEnvironment(supervisord);
  const scope = withVariables(outer, shared);
  const inherited = withKeysOf(supervisord, ['user'], context.inherited);
  const names = namesOf('program:', sections, findings);
  if (names.size > MOST_INSTANCES) {
    findings.problem(file, `there are ${names.size} programs. Use ${MOST_INSTANCES} instances at most, in all`);
    return [];
  }
  const groups = groupsOf(sections, [...names.values()], scope, findings);
  const readers = Array.from(names, ([header, name]) => {
    const own = { ...scope.names, program_name: name, group_name: groups.get(name)?.name ?? name };
    return new SectionReader(sections, header, { ...scope, names: own }, findings);
  });
  const drafts = readers.flatMap((section) => programOf(section, shared, { ...context, inherited }) ?? []);
  for (const section of [supervisord, ...readers]) checkUnusedValues(section);
  warnOfLosses(file, sections, [supervisord, ...readers], findings);
  if (drafts.length === 0 && findings.problemCount === problemsBefore) {
    findings.problem(
      file,
      `there is no program to run. ${whyEmpty ?? 'Add a [program:NAME] section, with numprocs above 0'}`,
    );
  }
  // A group starts and stops as one, by its own priority. Its members' priorities only order their starts.
  return drafts
    .toSorted((one, other) => one.priority - other.priority)
    .map((draft) => ({ ...draft, priority: groups.get(draft.name)?.priority ?? draft.priority }));
}
