// The releases, built from this repository's history, for tests of what happens after a rollback.
import { buildCommit } from '../../scripts/build-commit.js';
import { ROOT } from '../../scripts/root.js';
import { needs } from './needs.js';
import { PATH, scratch } from './product.js';

export const [FIRST_RELEASE, SECOND_RELEASE, THIRD_RELEASE] = ['5d86448', 'cae7347', 'd6f2991'];

const builds = new Map();

/** Resolves to the path of its launcher. */
export function released(context, commit = FIRST_RELEASE) {
  needs(context, `commit ${commit} in the git history`, `git -C '${ROOT}' cat-file -e ${commit}`);
  if (!builds.has(commit)) builds.set(commit, buildCommit(commit, scratch(), PATH));
  return builds.get(commit);
}
