import { statSync } from 'node:fs';
import type * as Keys from '../../backlog/keys.lazy.ts';
import { flagOf } from '../../config/options/names.ts';
import { OPTION_KEYS } from '../../config/options/options.ts';
import type { Program } from '../../config/plan/plan.ts';
import { quote, visible } from '../../config/values/raw-setting.ts';
import { codeRange } from '../../config/values/syntaxes.ts';
import { listOf } from '../../config/values/value-type.ts';
import { EXIT_OWN_FAULT } from '../../core/instance/verdict.ts';
import { candidatePaths } from '../../process/spawn/command.ts';
import type * as Clock from '../../schedule/clock.lazy.ts';
import { attempt } from '../../system/errors.ts';
import { type Bytes, toText } from '../../system/launch.ts';
import { print } from '../../system/stdio.ts';
import { explainPlan } from '../../report/explain.ts';
import { describeWorker } from '../../report/worker-words.ts';
import { runSelfCheck } from './check-workers.ts';
import type { Context } from '../context.ts';
import { isConfigName } from '../flags.ts';
import { answerTo } from '../help.ts';
import { type Invocation, readInvocation } from '../settings.ts';

const TIMES_SHOWN = 3;

function isExecutable(path: string): boolean {
  const stats = attempt(() => statSync(path));
  return stats?.isFile() === true && (stats.mode & 0o111) !== 0;
}

/** Without `--`, any stray word starts a COMMAND, and nothing from there on is checked. Only a real one may pass. */
function refuseStrayWords({ flags, command, findings }: Invocation): void {
  const [first, ...rest] = command.arguments.map(toText);
  if (first === undefined || flags.hasSeparator) return;
  const ours = new Set(['--', '--config', '--exit', ...OPTION_KEYS.map(flagOf)]);
  const isProgram = candidatePaths(command).some((path) => isExecutable(toText(path)));
  if (isConfigName(first)) {
    findings.problem(quote(first), `this file was not read. Write runagain check --config ${first}`);
  } else if (!isProgram || rest.some((word) => ours.has(word.split('=')[0] ?? ''))) {
    const fix = 'Join it to its value (1h, not 1 h), put --config before a file, or put -- before a COMMAND';
    findings.problem(quote(first), `this is not an option, so nothing from here on was checked. ${fix}`);
  }
}

function factsOf(program: Program, environment: readonly Bytes[]): readonly string[] {
  const { schedule, backlog } = program.settings;
  const facts = [describeWorker(program) ?? []].flat();
  if (schedule) {
    const { nextTimes, printTime } = require('../../schedule/clock.lazy.ts') as typeof Clock;
    const times = nextTimes(schedule, Date.now(), TIMES_SHOWN).filter(Number.isFinite);
    facts.push(`next times: ${times.map((time) => printTime(schedule, time)).join(', ')}`);
  }
  if (backlog) {
    const { keysOf } = require('../../backlog/keys.lazy.ts') as typeof Keys;
    facts.push(`backlog keys: ${keysOf(program, environment).join(', ')}`);
  }
  return facts;
}

export function execute({ launch }: Context): number {
  const invocation = readInvocation(launch, true);
  const { flags, findings, plan } = invocation;
  if (flags.request) return print(1, answerTo(flags.request, true)) ? 0 : 1;
  refuseStrayWords(invocation);
  const ranges = flags.exits.flatMap((raw) => listOf(codeRange).read(raw, findings) ?? []);
  const codes = ranges.flatMap(({ from, to }) => Array.from({ length: to - from + 1 }, (_code, index) => from + index));
  const isValid = findings.problems.length === 0;
  if (isValid)
    print(
      1,
      explainPlan(plan, codes, (program) => factsOf(program, launch.environment)),
    );
  if (isValid) for (const program of plan.programs) runSelfCheck(program, launch.environment, findings);
  // These come last, since the table is longer than a screen.
  for (const warning of findings.warnings) print(2, `runagain: warning: ${visible(warning)}\n`);
  for (const problem of findings.problems) print(2, `runagain: error: ${visible(problem)}\n`);
  return isValid ? 0 : EXIT_OWN_FAULT;
}
