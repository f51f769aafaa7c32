// Builds an earlier commit from this repository's history, for the benchmark and for the tests of a rollback.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from './root.js';

const BUILD = `git -C "$ROOT" archive "$COMMIT" src scripts package.json tsconfig.json LICENSE | tar -x
  ln -s "$ROOT/node_modules" node_modules
  node scripts/build.js
  dist/runagain-${process.arch} install installed`;

/** Resolves to the path of its launcher, in `directory`. */
export async function buildCommit(commit, directory, PATH) {
  const env = { ...process.env, PATH, ROOT, COMMIT: commit };
  await promisify(execFile)('sh', ['-ec', BUILD], { cwd: directory, env });
  return join(directory, 'installed/runagain');
}
