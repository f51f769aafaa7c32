// V8's code caches, which spare each start the compiling of our bundles.
import type * as ChildProcess from 'node:child_process';
import { chmodSync, existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Addon } from '../system/addon.ts';
import { type Library, REHEARSAL_MARK } from '../system/library.ts';

const CACHE = '.cache';

/**
 * Has a new copy supervise two runs, and cache only the functions that it used. Most of main.js serves subcommands,
 * files and pools, and loading all of it would slow every start. If the copy cannot run here, no cache is left.
 */
export async function rehearse(launcher: string, directory: string, addon: Addon): Promise<void> {
  const { spawn } = require('node:child_process') as typeof ChildProcess;
  const mark = join(directory, REHEARSAL_MARK);
  const options = ['--max-runs', '2', '--min-uptime', '0', '--termination-log', 'none'];
  // The launcher is the one program that is sure to be there.
  const command = [launcher, '--version'];
  writeFileSync(mark, String(process.pid));
  const status = await new Promise((resolve) => {
    const env = { TMPDIR: dirname(launcher), RUNAGAIN_LAUNCH_FIXED_SEED: '1' };
    spawn(launcher, [...options, '--', ...command], { env, stdio: 'ignore', timeout: 60_000, killSignal: 'SIGKILL' })
      .on('exit', resolve)
      .on('error', resolve);
    // Starting a child has blocked every signal again, and libuv learns of the exit from SIGCHLD.
    addon.releaseSignals();
  }).catch(() => undefined);
  rmSync(mark);
  if (status === 0) return;
  for (const name of readdirSync(directory)) if (name.endsWith(CACHE)) rmSync(join(directory, name));
}

/** Each bundle that has no cache yet gets one of all its functions. */
export function completeCodeCaches(directory: string, library: Library): void {
  for (const name of readdirSync(directory).filter((each) => each.endsWith('.js'))) {
    const cache = join(directory, name + CACHE);
    if (!existsSync(cache)) writeFileSync(cache, library.codeCacheOf(name));
    chmodSync(cache, 0o644);
  }
}
