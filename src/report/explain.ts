// What `runagain check` prints.
import { flagOf, optionOf } from '../config/names.ts';
import { OPTION_KEYS, type Settings } from '../config/options.ts';
import { printDuration } from '../config/quantities.ts';
import type { Resolved } from '../config/resolve.ts';
import { printRule, RULE_REASON_PREFIX } from '../config/rules.ts';
import { SIGRTMAX, signalName } from '../config/signals.ts';
import { holdsOn } from '../core/instance/results.ts';
import { FRESH_STREAK, NO_TAILS } from '../core/instance/state.ts';
import { judge, type Verdict } from '../core/instance/verdict.ts';
import { table } from './table.ts';

export function explainSettings({ settings, origins }: Resolved): string {
  const rows = OPTION_KEYS.flatMap((key) => {
    const value =
      key === 'rules' && settings.rules.length > 0
        ? settings.rules.map(printRule)
        : [optionOf(key).type.print(settings[key])];
    const origin = origins[key]?.replace(/ \(.*\)$/, '') ?? 'default';
    return value.map((text) => [flagOf(key), origin.startsWith('-') ? 'flag' : origin, text]);
  });
  return table([['OPTION', 'FROM', 'VALUE'], ...rows]);
}

function verdictOn(settings: Settings, exitCode: number, output: string): Verdict {
  const tails = { ...NO_TAILS, stdout: output };
  const ordinary = { cause: null, killed: false, durationMs: 0, neverStarted: false, overMemoryAtStart: false };
  return judge(settings, FRESH_STREAK, { ...ordinary, exit: { exitCode, signal: null }, tails }, 0);
}

function consequence(settings: Settings, { outcome, next, rule, finalCode }: Verdict): string {
  if ('result' in next) {
    const { reason, exitCode } = next.result;
    return `${holdsOn(settings, next.result) ? 'hold' : 'finish'} as ${reason} with exit code ${exitCode}`;
  }
  const when = next.delayMs === 0 ? 'at once' : `after ${printDuration(next.delayMs)}`;
  if (outcome !== 'failed') return `run again ${when}`;
  if (rule?.action === 'Ignore') return `retry ${when}, not counted toward --max-retries`;
  if (settings.maxRetries === Infinity) return `retry ${when}, without limit`;
  return `retry ${when}, up to ${settings.maxRetries} in a row, then RetriesExhausted with exit code ${finalCode}`;
}

function decision(settings: Settings, verdict: Verdict): string {
  const { rule } = verdict;
  const decider = rule
    ? `rule ${RULE_REASON_PREFIX}${rule.name}: ${rule.action}`
    : `no rule; --restart ${settings.restart}`;
  return `${verdict.outcome}; ${consequence(settings, verdict)} (${decider})`;
}

export function explainExit(settings: Settings, exitCode: number): string {
  const signal = exitCode > 128 && exitCode <= 128 + SIGRTMAX ? ` (${signalName(exitCode - 128)})` : '';
  const conditional = settings.rules.flatMap((rule) => {
    const verdict = verdictOn(settings, exitCode, rule.onOutput ?? '');
    if (rule.onOutput === null || verdict.rule !== rule) return [];
    return [`  but if the output has ${JSON.stringify(rule.onOutput)}: ${decision(settings, verdict)}\n`];
  });
  return `exit ${exitCode}${signal}: ${decision(settings, verdictOn(settings, exitCode, ''))}\n${conditional.join('')}`;
}
