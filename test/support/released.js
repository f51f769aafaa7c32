// The releases, built from this repository's history, for tests of what happens after a rollback.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from '../../scripts/root.js';
import { needs } from './needs.js';
import { PATH, scratch } from './product.js';

export const [FIRST_RELEASE, SECOND_RELEASE, THIRD_RELEASE] = ['5d86448', 'cae7347', 'd6f2991'];
const BUILD = `git -C "$ROOT" archive "$COMMIT" src scripts package.json tsconfig.json LICENSE | tar -x
  ln -s "$ROOT/node_modules" node_modules
  node scripts/build.js
  dist/runagain-${process.arch} install installed`;

const builds = new Map();

/** Resolves to the path of its launcher. */
export function released(context, commit = FIRST_RELEASE) {
  needs(context, `commit ${commit} in the git history`, `git -C '${ROOT}' cat-file -e ${commit}`);
  if (!builds.has(commit)) {
    const cwd = scratch();
    const built = promisify(execFile)('sh', ['-ec', BUILD], {
      cwd,
      env: { ...process.env, PATH, ROOT, COMMIT: commit },
    });
    builds.set(
      commit,
      built.then(() => join(cwd, 'installed/runagain')),
    );
  }
  return builds.get(commit);
}
