// Writes a release's files into release/, or into `--out DIR`. The standalone copy holds the Node that runs this.
import { execFileSync, spawnSync } from 'node:child_process';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { ROOT } from '../root.js';
import { COMMIT, git, PACKAGE } from '../version.js';
import { writeNpmPackage } from './npm-package.js';
import { zonesThatDiffer } from './time-zones.js';

const CPUS = ['x64', 'arm64'];
const NAME = `runagain-${PACKAGE.version}`;
const FILES = {
  npm: `${NAME}.tgz`,
  standalone: `${NAME}-linux-${process.arch}.tar.gz`,
  bill: `${NAME}.cdx.json`,
};

function fail(message) {
  console.error(`No release was written: ${message}.`);
  process.exit(1);
}

/** Nothing of the builder goes into the archive: not its user, umask, clock or order of files. */
function archive(parent, folder, file) {
  const time = git('show', '--no-patch', '--format=%ct', 'HEAD');
  const plain = ['--format=ustar', '--sort=name', `--mtime=@${time}`, '--owner=0', '--group=0', '--numeric-owner'];
  const options = [...plain, '--mode=u=rwX,go=rX', '--use-compress-program=gzip -9 --no-name'];
  execFileSync('tar', ['--create', ...options, '--file', file, '--directory', parent, folder]);
}

function build(dist) {
  const { status } = spawnSync(process.execPath, [join(ROOT, 'scripts/build.js'), '--out', dist], { stdio: 'inherit' });
  if (status !== 0) fail('the build failed');
  const missing = CPUS.find((cpu) => !existsSync(join(dist, `runagain-${cpu}`)));
  if (missing) fail(`the npm package needs the native parts for ${missing}. Install the compiler that is named above`);
}

function writeStandalone(dist, directory) {
  execFileSync(join(dist, `runagain-${process.arch}`), ['install', directory, '--standalone'], {
    env: { PATH: dirname(process.execPath), RUNAGAIN_LAUNCH_FIXED_SEED: '1' },
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const zones = zonesThatDiffer(join(directory, 'runagain-lib'));
  if (zones.length > 0) fail(`the slimmed Node tells another time in ${zones.join(', ')}. Mend src/install/icu.ts`);
}

const { values } = parseArgs({ options: { out: { type: 'string', default: join(ROOT, 'release') } } });
const out = resolve(values.out);
if (!existsSync(join(ROOT, '.git'))) fail('a release is made from a commit. Run this in a git clone');

const work = mkdtempSync(join(tmpdir(), 'runagain-release-'));
process.on('exit', () => rmSync(work, { recursive: true, force: true }));
build(join(work, 'package/dist'));
writeNpmPackage(join(work, 'package'));
writeStandalone(join(work, 'package/dist'), join(work, 'runagain'));

mkdirSync(out, { recursive: true });
for (const name of readdirSync(out)) if (/^runagain-\d.*\.(tgz|tar\.gz|cdx\.json)$/.test(name)) rmSync(join(out, name));
archive(work, 'package', join(out, FILES.npm));
archive(work, 'runagain', join(out, FILES.standalone));
copyFileSync(join(work, 'runagain/runagain-lib/runagain.cdx.json'), join(out, FILES.bill));
writeFileSync(join(out, 'SHA256SUMS'), execFileSync('sha256sum', Object.values(FILES), { cwd: out }));

console.log(`runagain ${PACKAGE.version} (commit ${COMMIT}, Node ${process.versions.node}), in ${out}:`);
for (const name of Object.values(FILES))
  console.log(`${(statSync(join(out, name)).size / 1e6).toFixed(2).padStart(7)} MB  ${name}`);
