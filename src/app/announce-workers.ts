// Says which known workers were recognised, and asks each what only its own interpreter or app can tell.
import { existsSync } from 'node:fs';
import type { Plan, Program } from '../config/plan/plan.ts';
import { SELF_CHECK_WITHIN_MS, selfCheckOf } from '../config/workers/self-checks.ts';
import { HOOK_SHELL } from '../process/spawn/command.ts';
import { type LogLine, line } from '../report/log-lines.ts';
import { describeWorker } from '../report/worker-words.ts';
import type { Processes } from '../runtime/ports.ts';

const MOST_CHARACTERS = 1024 * 1024;

/** It goes on beside the first run, and says nothing if it fails: the run will fail too, and say why. */
function runSelfCheck(program: Program, processes: Processes, warn: (message: string) => void): void {
  const check = selfCheckOf(program);
  if (!check || !existsSync(HOOK_SHELL)) return;
  let stdout = '';
  const shell = processes.runShell(program, check.script, {
    onOutput(stream, bytes) {
      if (stream === 'stdout' && stdout.length < MOST_CHARACTERS) stdout += bytes.toString();
    },
    onEnd(exitCode) {
      clearTimeout(deadline);
      const warning = exitCode === 0 && check.judge(stdout);
      if (warning) warn(warning);
    },
  });
  const deadline = setTimeout(() => shell.kill(), SELF_CHECK_WITHIN_MS).unref();
}

/** `processes` is null where there is no addon to run a check with. */
export function announceWorkers(plan: Plan, processes: Processes | null, log: (line: LogLine) => void): void {
  for (const program of plan.programs) {
    const description = describeWorker(program);
    if (description === null) continue;
    const prefix = plan.configPath === null ? '' : `${program.name}: `;
    const fields = { program: program.name, worker: program.worker?.name };
    log(line('info', 'worker.recognised', prefix + description, fields));
    const warn = (text: string): void => log(line('warn', 'worker.pitfall', prefix + text, fields));
    // The loop is still at work on the first runs.
    if (processes) setImmediate(() => runSelfCheck(program, processes, warn));
  }
}
