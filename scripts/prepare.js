// npm's `prepare` script: builds dist/, and makes up for two faults in `npm install --global GIT_URL`. To get the
// build's tools, npm runs `npm install` in a temporary clone, and that second npm inherits --global.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ROOT } from './root.js';

const { npm_execpath: npm, npm_config_global_prefix: prefix, _PACOTE_NO_PREPARE_: isSecondNpm } = process.env;

// So it installs none of the tools.
if (!existsSync(join(ROOT, 'node_modules/esbuild'))) {
  const here = ['--global=false', '--location=project', `--prefix=${ROOT}`];
  const args = ['ci', ...here, '--include=dev', '--include=optional', '--ignore-scripts', '--no-audit', '--no-fund'];
  execFileSync(process.execPath, [npm, ...args], { cwd: ROOT, stdio: ['ignore', 2, 2] });
}

// And it puts a link to the clone where the package belongs. The first npm, which runs this script again, would
// unpack through that link and then delete the clone. It unpacks nothing else there meanwhile, because package.json has
// bundleDependencies.
const installed = join(prefix ?? '', 'lib/node_modules/runagain');
const isTemporaryClone = basename(ROOT).startsWith('git-clone');
if (isTemporaryClone && !isSecondNpm && existsSync(installed) && realpathSync(installed) === realpathSync(ROOT)) {
  unlinkSync(installed);
  mkdirSync(installed);
}

await import('./build.js');
