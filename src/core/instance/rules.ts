import type { CodeCondition, Rule } from '../../config/values/rules.ts';
import { includesCode } from '../../config/values/syntaxes.ts';
import type { Tails } from './state.ts';

function holds({ operator, values }: CodeCondition, exitCode: number): boolean {
  return operator === 'In' ? includesCode(values, exitCode) : exitCode !== 0 && !includesCode(values, exitCode);
}

export function firstMatch(rules: readonly Rule[], exitCode: number, failed: boolean, tails: Tails): Rule | undefined {
  return rules.find(
    ({ onExitCodes, onOutput }) =>
      (onExitCodes ? holds(onExitCodes, exitCode) : failed) &&
      (onOutput === null || tails.stdout.includes(onOutput) || tails.stderr.includes(onOutput)),
  );
}
