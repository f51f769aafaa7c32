// What a build calls itself.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './root.js';

export const PACKAGE = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

export const git = (...args) => execFileSync('git', args, { cwd: ROOT, encoding: 'utf8', stdio: 'pipe' }).trim();

function commitOfClone() {
  // Without this check, a copy of the source inside another project would take that project's commit.
  if (!existsSync(join(ROOT, '.git'))) return 'unknown';
  try {
    const isModified = git('--no-optional-locks', 'status', '--porcelain', '--untracked-files=no') !== '';
    return git('rev-parse', 'HEAD').slice(0, 12) + (isModified ? '-modified' : '');
  } catch {
    // git is missing, or will not read a clone that another user owns.
    return 'unknown';
  }
}

/** An image's build has no .git, so it passes the commit in a variable. */
export const COMMIT = process.env.SOURCE_COMMIT?.slice(0, 12) || commitOfClone();
