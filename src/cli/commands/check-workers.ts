// For `check`: asks each known worker what only its own interpreter or app can tell.
import type * as ChildProcess from 'node:child_process';
import type { Program } from '../../config/plan/plan.ts';
import { entriesOfFiles } from '../../config/plan/run-variables.ts';
import type { Findings } from '../../config/values/raw-setting.ts';
import { SELF_CHECK_WITHIN_MS, selfCheckOf } from '../../config/workers/self-checks.ts';
import { HOOK_SHELL } from '../../process/spawn/command.ts';
import { lookUpUser } from '../../process/spawn/user.ts';
import { type Bytes, toTextMap } from '../../system/launch.ts';

export function runSelfCheck(program: Program, environment: readonly Bytes[], findings: Findings): void {
  const { settings, recipe, envFiles, name } = program;
  const check = selfCheckOf(program);
  // The app's code runs as the program's user, or not at all.
  const user = check && settings.user !== null ? lookUpUser(settings.user) : undefined;
  if (!check || typeof user === 'string') return;
  const { spawnSync } = require('node:child_process') as typeof ChildProcess;
  const layers = [environment, entriesOfFiles(envFiles), recipe.variables];
  const { status, stdout } = spawnSync(HOOK_SHELL, ['-c', check.script], {
    ...(user && user.uid !== process.getuid?.() && { uid: user.uid, gid: user.gid }),
    cwd: recipe.directory ?? undefined,
    env: Object.fromEntries(layers.flatMap((entries) => [...toTextMap(entries)])),
    encoding: 'utf8',
    timeout: SELF_CHECK_WITHIN_MS,
    killSignal: 'SIGKILL',
  });
  const warning = status === 0 && check.judge(stdout);
  if (warning) findings.warning(name, warning);
}
