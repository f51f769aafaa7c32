// `dependsOn`: how it is written, and whether the programs can start in the order that it asks for.
import { readFields } from '../values/fields.ts';
import { didYouMean } from '../values/nearest.ts';
import type { Dependency, Program } from './plan.ts';
import { type Findings, fold, isBlank, quote, type RawSetting, unquote } from '../values/raw-setting.ts';
import { startWaves } from './start-order.ts';
import { yesOrNo } from '../values/syntaxes.ts';
import { oneOf, readItems, scalar, type ValueType } from '../values/value-type.ts';

const BOTH_FORMS = '[NAME] or {NAME: completed}';

const condition = scalar(
  oneOf<Dependency['condition']>(['ready', 'completed'], {
    service_healthy: 'ready',
    // With no ready command a program is ready once it has started.
    service_started: 'ready',
    service_completed_successfully: 'completed',
  }),
);

/** A word, or Compose's map. */
function readCondition(raw: RawSetting, findings: Findings): Dependency['condition'] | undefined {
  if (!('entries' in raw)) return isBlank(raw) ? 'ready' : condition.read(raw, findings);
  const fields = readFields(raw, ['condition', 'restart', 'required'], findings);
  const isOn = (field: RawSetting): boolean | undefined => scalar(yesOrNo).read(field, findings);
  if (fields?.restart && isOn(fields.restart)) {
    findings.warning(fields.restart.where, 'ignored: a restart of a dependency restarts no other program');
  }
  if (fields?.required && isOn(fields.required) === false) {
    findings.problem(fields.required.where, 'a dependency is always required. Remove this key, or the dependency');
  }
  return fields?.condition && !isBlank(fields.condition) ? condition.read(fields.condition, findings) : 'ready';
}

function readItem(item: RawSetting, findings: Findings): readonly Dependency[] {
  const [name = '', word = ''] = 'text' in item ? unquote(item.text).split(/:(.*)/s) : [];
  const entries = 'entries' in item ? item.entries : [{ key: name.trim(), value: { where: item.where, text: word } }];
  // Compose's map with too little indentation, or a list of records.
  if (entries.length > 1 && entries.some(({ key }) => key === 'condition')) {
    findings.problem(item.where, `"condition" must be indented under a program's name. Or write ${BOTH_FORMS}`);
    return [];
  }
  return entries.flatMap(({ key, value }) => {
    const read = readCondition(value, findings);
    return read ? { program: key, condition: read } : [];
  });
}

export const dependencyList: ValueType<readonly Dependency[]> = {
  schema: {
    type: ['object', 'array', 'string'],
    items: { type: ['string', 'object'] },
    additionalProperties: {
      anyOf: [condition.schema, { type: 'object', properties: { condition: condition.schema } }],
    },
  },
  print: (list) => list.map((each) => `${each.program}:${each.condition}`).join(', ') || 'none',
  read(raw: RawSetting, findings: Findings): readonly Dependency[] | undefined {
    const list = readItems(raw, /[,\n]|(?<=[^\s:])[ \t]+(?=[^\s:])/, findings, (item) =>
      readItem(item, findings),
    )?.flat();
    const names = new Set<string>();
    const twice = list?.find(({ program }) => names.has(program) || !names.add(program));
    return twice ? findings.problem(raw.where, `${quote(twice.program)} is listed twice. Remove one`) : list;
  },
};

/** Undefined if it can complete. */
function whyEndless({ name, settings, range }: Program): string | undefined {
  if (range) return `${name} follows a backlog, so it never completes. Wait for it to be ready instead`;
  if (settings.maxRuns !== null || settings.rules.some(({ action }) => action === 'Succeed')) return undefined;
  if (settings.schedule) return `${name} runs on a schedule, so it never completes. Wait for a program that runs once`;
  if (settings.restart !== 'always') return undefined;
  const fix = settings.zeroIsClean ? 'restart: on-failure' : 'autorestart=unexpected';
  return `${name} always restarts, so it never completes. Give it ${fix}, or wait for it to be ready`;
}

const whereOf = ({ details }: Program): string => details.find(({ name }) => fold(name) === 'dependson')?.where ?? '';

/** The programs that cannot start each wait for another of them, so following those waits leads into a circle. */
function reportCircle(programs: readonly Program[], findings: Findings): void {
  const startable = new Set(startWaves(programs).flat());
  const stuck = new Map(programs.filter((each) => !startable.has(each)).map((each) => [each.name, each]));
  const path: Program[] = [];
  let [next] = stuck.values();
  while (next && !path.includes(next)) {
    path.push(next);
    next = stuck.get(next.dependsOn.find(({ program }) => stuck.has(program))?.program ?? '');
  }
  if (!next) return;
  const circle = [...path.slice(path.indexOf(next)), next].map(({ name }) => name).join(' -> ');
  findings.problem(whereOf(next), `the dependencies form a circle: ${circle}. Remove one of them`);
}

export function checkDependencies(programs: readonly Program[], findings: Findings): void {
  const byName = new Map(programs.map((each) => [each.name, each]));
  for (const dependent of programs) {
    for (const dependency of dependent.dependsOn) {
      if (findings.isFull) return;
      const needed = byName.get(dependency.program);
      if (!needed) {
        const others = [...byName.keys()].filter((name) => name !== dependent.name);
        const fix = didYouMean(
          dependency.program,
          others,
          `Name a program of this file that has instances, as ${BOTH_FORMS}`,
        );
        findings.problem(whereOf(dependent), `there is no program ${quote(dependency.program)}. ${fix}`);
        continue;
      }
      const endless = dependency.condition === 'completed' && whyEndless(needed);
      if (endless) findings.problem(whereOf(dependent), endless);
      if (needed.priority <= dependent.priority) continue;
      const clash = `${dependent.name} has priority ${dependent.priority}, so it would start before ${needed.name}`;
      const fix = `Give ${needed.name} a priority of ${dependent.priority} or less, or remove the priorities`;
      findings.problem(whereOf(dependent), `${clash}, which has ${needed.priority} and which it depends on. ${fix}`);
    }
  }
  reportCircle(programs, findings);
}
