// Installs the built product once, as a user would. TEST_DIST names another build, such as the sanitized one.
// With TEST_STANDALONE set, the copy holds a slimmed Node of its own, as a release does.
import { execFileSync } from 'node:child_process';
import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { ROOT } from '../../scripts/root.js';

export default function setup(project) {
  const home = mkdtempSync(join(tmpdir(), 'runagain-test-'));
  chmodSync(home, 0o755);
  const launcher = join(process.env.TEST_DIST ?? join(ROOT, 'dist'), `runagain-${process.arch}`);
  const flags = process.env.TEST_STANDALONE ? ['--standalone'] : [];
  execFileSync(launcher, ['install', join(home, 'installed'), ...flags], { env: { PATH: dirname(process.execPath) } });
  project.provide('home', home);
  return () => rmSync(home, { recursive: true, force: true });
}
