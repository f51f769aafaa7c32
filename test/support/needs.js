import { spawnSync } from 'node:child_process';

const known = new Map();

/** Skips the test unless the shell command succeeds, and says why. In CI, it fails the test instead. */
export function needs(context, what, probe = `command -v ${what}`) {
  if (!known.has(probe)) known.set(probe, spawnSync('sh', ['-c', probe], { stdio: 'ignore' }).status === 0);
  if (known.get(probe)) return;
  if (process.env.CI) throw new Error(`this test needs ${what}, and CI may skip nothing`);
  console.warn(`skipped for want of ${what}: ${context.task.name}`);
  context.skip(`needs ${what}`);
}

export const needsRoot = (context) => needs(context, 'root', '[ "$(id -u)" = 0 ]');
