import { codeRange } from '../config/syntaxes.ts';
import { listOf } from '../config/value-type.ts';
import { EXIT_OWN_FAULT } from '../core/instance/verdict.ts';
import { print } from '../system/stdio.ts';
import { explainExit, explainSettings } from '../report/explain.ts';
import type { Context } from './context.ts';
import { answerTo } from './help.ts';
import { readInvocation } from './settings.ts';

export function execute({ launch }: Context): number {
  const invocation = readInvocation(launch, true);
  const { flags, findings, settings } = invocation;
  if (flags.request) return print(1, answerTo(flags.request, true)) ? 0 : 1;
  const ranges = flags.exits.flatMap((raw) => listOf(codeRange).read(raw, findings) ?? []);
  for (const warning of findings.warnings) print(2, `runagain: warning: ${warning}\n`);
  for (const problem of findings.problems) print(2, `runagain: error: ${problem}\n`);
  if (findings.problems.length > 0) return EXIT_OWN_FAULT;

  const codes = ranges.flatMap(({ from, to }) => Array.from({ length: to - from + 1 }, (_code, index) => from + index));
  const explanations = codes.map((code) => explainExit(settings, code)).join('');
  print(1, explainSettings(invocation) + (explanations && `\n${explanations}`));
  return 0;
}
