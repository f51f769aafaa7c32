import type { Context } from './cli/context.ts';
import { supervise } from './cli/supervise.ts';
import { readLaunch, showEnvironment } from './system/launch.ts';
import type { Library } from './system/library.ts';
import { closeHungUpTerminalsAtExit } from './system/stdio.ts';
import { loadAddon } from './system/addon.ts';
import { kernelLocks, pidLocks } from './store/locks.ts';

type Subcommand = () => Promise<{ readonly execute: (context: Context) => Promise<number> | number }>;

const SUBCOMMANDS: ReadonlyMap<string | undefined, Subcommand> = new Map<string, Subcommand>([
  ['check', () => import('./cli/check.ts')],
  ['status', () => import('./cli/status.ts')],
  ['logs', () => import('./cli/logs.ts')],
  ['install', () => import('./cli/install.ts')],
]);

export async function main(library: Library): Promise<void> {
  closeHungUpTerminalsAtExit();
  process.title = 'runagain';
  const launch = readLaunch();
  const addon = loadAddon(library.directory);
  if (typeof addon !== 'string') showEnvironment(addon, launch);
  const context: Context = { launch, library, addon, locks: typeof addon === 'string' ? pidLocks : kernelLocks(addon) };
  const subcommand = SUBCOMMANDS.get(launch.arguments[0]);
  if (!subcommand) return supervise(context);

  if (typeof addon !== 'string') addon.releaseSignals();
  const { execute } = await subcommand();
  process.exit(await execute({ ...context, launch: { ...launch, arguments: launch.arguments.slice(1) } }));
}
