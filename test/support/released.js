// The first release, built from this repository's history, for tests of what happens after a rollback.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from '../../scripts/root.js';
import { needs } from './needs.js';
import { PATH, scratch } from './product.js';

const COMMIT = '5d86448';
const BUILD = `git -C "$ROOT" archive ${COMMIT} src scripts package.json tsconfig.json LICENSE | tar -x
  ln -s "$ROOT/node_modules" node_modules
  node scripts/build.js
  dist/runagain-${process.arch} install installed`;

let building;

/** Resolves to the path of its launcher. */
export function released(context) {
  needs(context, `commit ${COMMIT} in the git history`, `git -C '${ROOT}' cat-file -e ${COMMIT}`);
  if (!building) {
    const cwd = scratch();
    const built = promisify(execFile)('sh', ['-ec', BUILD], { cwd, env: { ...process.env, PATH, ROOT } });
    building = built.then(() => join(cwd, 'installed/runagain'));
  }
  return building;
}
