// Runs a program as PID 1 of a root file system that a test has put together.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { which } from '../kubernetes/support/roots.js';
import { Container } from './product.js';

/**
 * Starts `argv` as PID 1 of `root`, which is read-only but for /volume, with exactly the variables given. `binds` maps
 * directories in the root to those of this machine that are to be seen there.
 */
export function boot(root, argv, { proc = true, user, variables = [], binds = {} } = {}) {
  for (const name of ['proc', 'volume', ...Object.keys(binds)]) mkdirSync(join(root, name), { recursive: true });
  const mounts = [
    'mount --bind "$0" "$0"',
    'mount -o remount,bind,ro "$0"',
    'mount -t tmpfs tmpfs "$0/volume"',
    ...(proc ? ['mount -t proc proc "$0/proc"'] : []),
    ...Object.entries(binds).map(([inside, outside]) => `mount --bind -o ro '${outside}' "$0${inside}"`),
  ];
  const chroot = [which('unshare'), `--root=${root}`, ...(user ? [`--setuid=${user}`, `--setgid=${user}`] : [])];
  const script = `${mounts.join('; ')}; exec "$@"`;
  return new Container(['sh', '-ec', script, root, 'env', '-i', ...variables, ...chroot, ...argv]);
}
