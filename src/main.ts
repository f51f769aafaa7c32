import type { Context } from './cli/context.ts';
import type * as Dispatch from './cli/commands/dispatch.lazy.ts';
import { isSubcommand } from './config/subcommands.ts';
import { supervise, superviseAsSupervisord } from './app/supervise.ts';
import { readLaunch, showEnvironment } from './system/launch.ts';
import type { Library } from './system/library.ts';
import { closeHungUpTerminalsAtExit } from './system/stdio.ts';
import type { Addon } from './system/addon.ts';
import { kernelLocks, pidLocks } from './store/locks.ts';

export async function main(addon: Addon | string, library: Library): Promise<void> {
  closeHungUpTerminalsAtExit();
  const { RUNAGAIN_LAUNCH_NAME: name, RUNAGAIN_LAUNCH_PATH: programPath = '' } = process.env;
  process.title = name ?? 'runagain';
  const launch = readLaunch();
  if (typeof addon !== 'string') showEnvironment(addon, launch);
  const context: Context = { launch, library, addon, locks: typeof addon === 'string' ? pidLocks : kernelLocks(addon) };
  if (name === 'supervisord') return superviseAsSupervisord(context, programPath);
  const [subcommand] = launch.arguments;
  if (!isSubcommand(subcommand)) return supervise(context);

  if (typeof addon !== 'string') addon.releaseSignals();
  const { execute } = require('./cli/commands/dispatch.lazy.ts') as typeof Dispatch;
  process.exit(await execute(subcommand, context, launch.arguments.slice(1)));
}
