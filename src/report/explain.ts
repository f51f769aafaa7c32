// What `runagain check` prints.
import { flagOf, printSetting } from '../config/options/names.ts';
import { OPTION_KEYS, type OptionKey, PROGRAM_OPTION_KEYS, type Settings } from '../config/options/options.ts';
import type { Plan, Program } from '../config/plan/plan.ts';
import { printDuration } from '../config/values/quantities.ts';
import { visible } from '../config/values/raw-setting.ts';
import { hasRange } from '../config/options/reconcile.ts';
import type { Resolved } from '../config/options/resolve.ts';
import { printRule, RULE_REASON_PREFIX } from '../config/values/rules.ts';
import { SIGRTMAX, signalName } from '../config/values/signals.ts';
import { holdsOn } from '../core/instance/results.ts';
import { FRESH_STREAK, NO_TAILS } from '../core/instance/state.ts';
import { judge, type Verdict } from '../core/instance/verdict.ts';
import { explainOrder } from './explain-order.ts';
import { table } from './table.ts';

function source(origin: string | undefined): string {
  return origin?.startsWith('-') ? 'flag' : (origin?.replace(/(?<=:\d+) \(.*\)$/s, '') ?? 'default');
}

function settingRows(resolved: Resolved, keys: readonly OptionKey[]): readonly (readonly string[])[] {
  const { settings, origins } = resolved;
  return keys.flatMap((key) => {
    const hasRules = key === 'rules' && settings.rules.length > 0;
    const values = hasRules ? settings.rules.map(printRule) : [printSetting(resolved, key)];
    return values.map((text) => [flagOf(key), source(origins[key]), text]);
  });
}

function sizeOf({ range, instances }: Program): string {
  if (range) return `${range.min} to ${range.max} instances`;
  return instances === 1 ? '1 instance' : `${instances} instances`;
}

const visibleTable = (rows: readonly (readonly string[])[]): string => table(rows.map((row) => row.map(visible)));

/** What the program has of its own. For the rest, the table before it holds. */
function explainProgram(program: Program, plan: Plan): string {
  const isOwn = (key: OptionKey): boolean =>
    program.origins[key] !== plan.origins[key] || printSetting(program, key) !== printSetting(plan, key);
  // In a supervisord file, a line end in the command only separates words.
  const details = program.details.map(({ name, where, text }) => [
    name,
    source(where),
    program.section && name === 'command' ? text.replaceAll('\n', ' ') : text,
  ]);
  const rows = visibleTable([...details, ...settingRows(program, PROGRAM_OPTION_KEYS.filter(isOwn))]);
  const title = `program ${visible(program.name)}: ${sizeOf(program)}, priority ${program.priority}`;
  return `${title}\n${rows.replace(/^(?=.)/gm, '  ')}`;
}

/** `factsOf` gives the lines about a program that need a clock or the environment. */
export function explainPlan(
  plan: Plan,
  exitCodes: readonly number[],
  factsOf: (program: Program) => readonly string[] = () => [],
): string {
  const exits = (settings: Settings): string => exitCodes.map((code) => explainExit(settings, code)).join('');
  const facts = (program: Program): string =>
    factsOf(program)
      .map((fact) => `${visible(fact)}\n`)
      .join('');
  const oneOff = plan.oneOffReason === null ? '' : `one-off: it runs once, because ${plan.oneOffReason}\n`;
  const parts =
    plan.configPath === null
      ? [oneOff + plan.programs.map(facts).join('') + exits(plan.settings)]
      : plan.programs.map((program) => explainProgram(program, plan) + facts(program) + exits(program.settings));
  const tableOf = (keys: readonly OptionKey[]): string =>
    visibleTable([['OPTION', 'FROM', 'VALUE'], ...settingRows(plan, keys)]);
  const given = OPTION_KEYS.filter((key) => plan.origins[key] !== undefined);
  const first =
    given.length > 0 ? tableOf(given) : plan.configPath === null ? 'Every setting is at its default.\n' : '';
  const defaults = `The defaults:\n${tableOf(OPTION_KEYS.filter((key) => !given.includes(key)))}`;
  return [first, ...parts, explainOrder(plan.programs), defaults].filter(Boolean).join('\n');
}

function verdictOn(settings: Settings, exitCode: number, output: string): Verdict {
  const tails = { ...NO_TAILS, stdout: output };
  const ordinary = { cause: null, killed: false, durationMs: 0, neverStarted: false, overMemoryAtStart: false };
  const ending = { ...ordinary, followsBacklog: hasRange(settings), exit: { exitCode, signal: null }, tails };
  return judge(settings, FRESH_STREAK, ending, 0);
}

function consequence(settings: Settings, { outcome, next, rule, finalCode }: Verdict): string {
  if ('result' in next) {
    const { reason, exitCode } = next.result;
    return `${holdsOn(settings, next.result) ? 'hold' : 'finish'} as ${reason} with exit code ${exitCode}`;
  }
  if (settings.schedule) return 'run again at the next scheduled time';
  const when = next.delayMs === 0 ? 'at once' : `after ${printDuration(next.delayMs)}`;
  if (outcome !== 'failed') return `run again ${when}`;
  if (rule?.action === 'Ignore') return `retry ${when}, not counted toward --max-retries`;
  if (settings.maxRetries === Infinity) return `retry ${when}, without limit`;
  const unless = settings.minReady === null ? '' : ` once fewer than ${settings.minReady} others are ready`;
  return `retry ${when}, up to ${settings.maxRetries} in a row, then RetriesExhausted with exit code ${finalCode}${unless}`;
}

function settingThatDecides(settings: Settings, { outcome }: Verdict): string {
  if (settings.schedule) return '--schedule';
  return hasRange(settings) && outcome !== 'failed' ? 'a range of instances' : `--restart ${settings.restart}`;
}

function decision(settings: Settings, verdict: Verdict): string {
  const { rule } = verdict;
  const decider = rule
    ? `rule ${RULE_REASON_PREFIX}${rule.name}: ${rule.action}`
    : `no rule; ${settingThatDecides(settings, verdict)}`;
  return `${verdict.outcome}; ${consequence(settings, verdict)} (${decider})`;
}

function explainExit(settings: Settings, exitCode: number): string {
  const signal = exitCode > 128 && exitCode <= 128 + SIGRTMAX ? ` (${signalName(exitCode - 128)})` : '';
  const conditional = settings.rules.flatMap((rule) => {
    const verdict = verdictOn(settings, exitCode, rule.onOutput ?? '');
    if (rule.onOutput === null || verdict.rule !== rule) return [];
    return [`  but if the output has ${visible(JSON.stringify(rule.onOutput))}: ${decision(settings, verdict)}\n`];
  });
  return `exit ${exitCode}${signal}: ${decision(settings, verdictOn(settings, exitCode, ''))}\n${conditional.join('')}`;
}
