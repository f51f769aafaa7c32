// The npm package is built already and its libraries are bundled, so it names no dependency and has no script.
import { cpSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../root.js';
import { git, PACKAGE } from '../version.js';

/** npm checks a package's provenance against this field. Only the workflow knows where the project is hosted. */
function repository() {
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: path } = process.env;
  return server && path ? { type: 'git', url: `git+${server}/${path}.git` } : undefined;
}

/** Adds all but dist/ to `directory`. */
export function writeNpmPackage(directory) {
  const listed = PACKAGE.files.filter((entry) => !entry.startsWith('!'));
  // Only what git tracks, so that nothing else in the builder's clone is published.
  const tracked = git('ls-files', '-z', 'README.md', 'LICENSE', ...listed).split('\0');
  for (const path of tracked.filter((each) => each && existsSync(join(ROOT, each))))
    cpSync(join(ROOT, path), join(directory, path), { dereference: true });

  const { name, version, description, keywords, license, type, engines, bin } = PACKAGE;
  const manifest = { name, version, description, keywords, license, repository: repository(), type, engines, bin };
  writeFileSync(join(directory, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
}
