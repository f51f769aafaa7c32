// What `npm run release` writes on an official Node 24, tried as those who download it would.
import { execFile, execFileSync, spawnSync } from 'node:child_process';
import {
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect } from 'vitest';
import { ROOT } from '../../scripts/root.js';
import { COMMIT, PACKAGE } from '../../scripts/version.js';
import { addBusybox, addFile, librariesOf, which } from '../kubernetes/support/roots.js';
import { HEAD } from '../support/daemon.js';
import { boot } from '../support/empty-root.js';
import { needs } from '../support/needs.js';
import { IDLE, PATH, Process, test as productTest, run, scratch, shell, start, UNSHARE } from '../support/product.js';

// .ci/run installs these.
const NODE_24 = join(tmpdir(), 'runagain-official-node24/bin/node');
const TOOLS = join(tmpdir(), 'runagain-node-tools');
const HAS_TOOLS = `test -x '${NODE_24}' && test -x '${TOOLS}/bin/pnpm' && which aarch64-linux-gnu-gcc busybox`;

const NAME = `runagain-${PACKAGE.version}`;
const [NPM_PACKAGE, TARBALL, BILL] = [`${NAME}.tgz`, `${NAME}-linux-${process.arch}.tar.gz`, `${NAME}.cdx.json`];
let release;
let secondRelease;
let packed;

async function makeRelease(setup) {
  const out = scratch();
  const script = `${setup}; exec '${NODE_24}' scripts/release/release.js --out "$0"`;
  await promisify(execFile)(UNSHARE[0], [...UNSHARE.slice(1), 'sh', '-c', script, out], { cwd: ROOT });
  return out;
}

beforeAll(async () => {
  if (spawnSync('sh', ['-c', HAS_TOOLS]).status !== 0) return;
  [release, secondRelease] = await Promise.all(['umask 022', 'umask 077; export TZ=Asia/Tokyo'].map(makeRelease));
  const prefix = scratch();
  execFileSync('npm', ['install', '--global', '--prefix', prefix, '--offline', join(release, NPM_PACKAGE)]);
  packed = { launcher: join(prefix, 'bin/runagain'), home: join(prefix, 'lib/node_modules/runagain') };
}, 400_000);

function test(name, body) {
  productTest(name, (context) => {
    needs(context, 'an official Node 24, pnpm, Yarn, busybox and a cross compiler (see .ci/run)', HAS_TOOLS);
    return body(context);
  });
}

/** Runs a script in a root that has BusyBox, the release's files and perhaps a Node. It has no compiler and no network. */
function inBareRoot(script, node) {
  const root = scratch();
  addBusybox(root);
  mkdirSync(join(root, 'dev'));
  symlinkSync('/volume/null', join(root, 'dev/null'));
  const binds = { '/release': release };
  if (node) {
    for (const library of librariesOf(node)) addFile(root, library);
    addFile(root, node, '/usr/bin/node');
    symlinkSync('/bin/env', join(root, 'usr/bin/env'));
    symlinkSync('/npm/bin/npm-cli.js', join(root, 'usr/bin/npm'));
    Object.assign(binds, { '/npm': dirname(dirname(realpathSync(which('npm')))), '/tools': TOOLS });
  }
  const variables = ['PATH=/bin:/usr/bin:/tools/bin', 'HOME=/volume', 'TMPDIR=/volume'];
  return boot(root, ['/bin/unshare', '-n', 'sh', '-ec', `cd /volume; touch null; ${script}`], { variables, binds })
    .ended;
}

// A pool needs every native part. Each of its two instances runs twice.
const POOL = "--termination-log none --instances 2 --max-runs 2 --min-uptime 0 -- sh -c 'echo $RUNAGAIN_INSTANCE'";

function expectPoolToHaveRun(result, nodeVersion) {
  const version = `${PACKAGE.version} (commit ${COMMIT}, Node ${nodeVersion})`;
  const [first, ...rest] = result.lines;
  expect([result.code, first, rest.toSorted()], result.stderr).toEqual([0, version, ['0', '0', '1', '1']]);
  expect(result.warnings).toEqual([]);
}

const versionsOf = (node) => JSON.parse(execFileSync(node, ['-p', 'JSON.stringify(process.versions)']));

test('two runs give the same checksums, whatever the umask and the time zone', () => {
  expect(readdirSync(release).toSorted()).toEqual([NPM_PACKAGE, TARBALL, BILL, 'SHA256SUMS'].toSorted());
  const [sums, secondSums] = [release, secondRelease].map((out) => readFileSync(join(out, 'SHA256SUMS'), 'utf8'));
  expect([sums.match(/^\w{64} /gm).length, secondSums]).toEqual([3, sums]);
});

test('the tarball is at most 36 MB, and runs a pool in a root that has no Node', async () => {
  expect(statSync(join(release, TARBALL)).size).toBeLessThanOrEqual(36e6);
  const script = `(cd /release; sha256sum -c SHA256SUMS >&2); tar -xzf /release/${TARBALL}
    cmp /release/${BILL} runagain/runagain-lib/runagain.cdx.json
    runagain/runagain --version; exec runagain/runagain ${POOL}`;
  expectPoolToHaveRun(await inBareRoot(script), versionsOf(NODE_24).node);
});

test('a Node that is started as usual accepts the code caches, which were made with a fixed seed', async () => {
  const check = `const read = require('fs').readFileSync;
    new vm.Script(read('main.js', 'latin1'), { cachedData: read('main.js.cache') }).cachedDataRejected`;
  const script = `tar -xzf /release/${TARBALL}; cd runagain/runagain-lib
    LD_LIBRARY_PATH=. ./loader ./node --v8-pool-size=1 -p "${check}"`;
  expect((await inBareRoot(script)).lines).toEqual(['false']);
});

for (const [nodeName, node] of [
  ['this Node', process.execPath],
  ['Node 24', NODE_24],
]) {
  for (const install of ['npm install', 'pnpm add', 'yarn add']) {
    test(`on ${nodeName}, the npm package runs a pool after \`${install}\` with no compiler`, async () => {
      const script = `echo {} >package.json; ${install} --offline --ignore-scripts /release/${NPM_PACKAGE} >&2
        node_modules/.bin/runagain --version; exec node_modules/.bin/runagain ${POOL}`;
      expectPoolToHaveRun(await inBareRoot(script, node), versionsOf(node).node);
    });
  }
}

test('the bill of materials names each bundled library, Node, its OpenSSL and the libc', () => {
  const { components } = JSON.parse(readFileSync(join(release, BILL)));
  const { node, openssl } = versionsOf(NODE_24);
  const installed = (name) => JSON.parse(readFileSync(join(ROOT, 'node_modules', name, 'package.json'))).version;
  const libc = execFileSync('dpkg-query', ['-W', '-f', '${Version}', 'libc6'], { encoding: 'utf8' });
  const libraries = Object.keys(PACKAGE.dependencies).map((name) => `${name} ${installed(name)}`);
  const listed = components.map(({ name, version }) => `${name} ${version}`);
  expect(listed).toEqual(expect.arrayContaining([...libraries, `node ${node}`, `openssl ${openssl}`, `libc6 ${libc}`]));
  expect(listed.filter((each) => /^(vitest|esbuild|typescript) /.test(each))).toEqual([]);
});

test("the workflow's script gathers both CPUs' files, and builds an image for each", async (context) => {
  needs(context, 'buildah, as root', 'command -v buildah && [ "$(id -u)" = 0 ]');
  // This machine's tarball stands in for the other CPU's.
  const script = `set -e; export CONTAINERS_STORAGE_CONF=$PWD/storage.conf
    printf '[storage]\\ndriver="vfs"\\ngraphroot="%s/images"\\nrunroot="%s/run"\\n' "$PWD" "$PWD" >storage.conf
    for cpu in x64 arm64; do
      mkdir $cpu; cp $RELEASE/${NPM_PACKAGE} $RELEASE/${BILL} $cpu; cp $RELEASE/${TARBALL} $cpu/${NAME}-linux-$cpu.tar.gz
      (cd $cpu; sha256sum runagain* >SHA256SUMS)
    done
    $PUBLISH gather v0.0.1 x64 arm64 out || echo refused
    $PUBLISH gather $TAG x64 arm64 out; (cd out; sha256sum --check SHA256SUMS | wc -l)
    $PUBLISH notes $TAG >notes; $PUBLISH image $TAG out localhost/Runagain >&2
    buildah manifest inspect localhost/runagain:${PACKAGE.version} >manifest
    root=$(buildah mount $(buildah from --pull-never localhost/runagain:${PACKAGE.version}))
    chroot --userspec=65532:65532 $root /opt/runagain/runagain --version`;
  const env = { RELEASE: release, PUBLISH: join(ROOT, 'scripts/release/publish.sh'), TAG: `v${PACKAGE.version}` };
  const result = await shell(script, { env, unshare: ['--net'] });
  expect(result.lines, result.stderr).toEqual(['refused', '5', expect.stringContaining(COMMIT)]);
  const { manifests } = JSON.parse(result.read('manifest'));
  expect(manifests.map(({ platform }) => platform.architecture)).toEqual(['amd64', 'arm64']);
  expect(result.read('notes')).toMatch(/^### /m);
});

test('the npm package has no script and no dependency, and its command is a full init', async () => {
  const keys = Object.keys(JSON.parse(readFileSync(join(packed.home, 'package.json'))));
  expect(keys.filter((key) => /scripts|dependencies/i.test(key))).toEqual([]);
  const worker = start('--backoff 0', `[ $RUNAGAIN_RUN = 1 ] && kill -37 $$; trap 'exit 0' TERM; ${IDLE}`, packed);
  await worker.printed('ready');
  expect([(await worker.stop()).code, worker.runs[0].exitCode, worker.warnings]).toEqual([0, 165, []]);
});

test("the npm command passes on the exact environment, and Node acts on none of the command's options", async () => {
  const variables = ['a.b=1', 'NODE_OPTIONS=--require=/missing.js', `PATH=${PATH}`];
  const result = await shell(
    `exec env -i ${variables.join(' ')} ${packed.launcher} --restart never sh -c 'xargs -0n1 </proc/$$/environ' --env-file=missing`,
  );
  expect([result.lines, result.warnings]).toEqual([[...variables, 'RUNAGAIN_RUN=1', 'RUNAGAIN_FAILURES=0'], []]);
});

test('where the npm command cannot do that, it says so', async () => {
  const result = await run('--restart never', ['true'], { ...packed, env: { BIG: 'x'.repeat(120_000) } });
  expect([result.code, result.warnings.map(({ event }) => event)]).toEqual([0, ['environment.altered']]);
});

test('install writes a launcher that any user can run, with the Node that ran it, and can write over itself', async () => {
  const dir = scratch();
  const installed = await shell(`umask 077; ${packed.launcher} install "a b/c" && "a b/c/runagain" install "a b/c"`, {
    dir,
  });
  expect([installed.code, readdirSync(join(dir, 'a b/c'))]).toEqual([0, ['runagain', 'runagain-lib']]);
  expect(readlinkSync(join(dir, 'a b/c/runagain-lib/node'))).toBe(process.execPath);
  const modes = ['a b', 'a b/c/runagain', 'a b/c/runagain-lib', 'a b/c/runagain-lib/main.js'].map(
    (path) => statSync(join(dir, path)).mode & 0o777,
  );
  expect(modes).toEqual([0o755, 0o755, 0o755, 0o644]);
  const result = await run('--restart never', ['/bin/echo', 'hi'], {
    launcher: join(dir, 'a b/c/runagain'),
    env: { PATH: '/usr/bin' },
  });
  expect([result.lines, result.warnings]).toEqual([['hi'], []]);
});

test('the package has every bundle for both CPUs, and its command can make the links for supervisord', async () => {
  const bundlesIn = (home) => readdirSync(join(home, 'dist/runagain-lib')).toSorted();
  expect(bundlesIn(packed.home)).toEqual(bundlesIn(ROOT));
  expect(readdirSync(join(packed.home, 'dist'))).toEqual(['runagain-arm64', 'runagain-lib', 'runagain-x64']);
  const script = `${packed.launcher} install --as-supervisord bin >&2; PATH=$PWD/bin:$PATH
    supervisord && supervisorctl pid | cmp - supervisord.pid && ps -o comm= -p $(cat supervisord.pid) && readlink bin/supervisord`;
  const result = await shell(script, { dir: scratch({ 'supervisord.conf': HEAD }) });
  expect(result.lines, result.stderr).toEqual(['supervisord', join(packed.home, `dist/runagain-${process.arch}`)]);
});

test('a package with no native parts at all still runs, and installs a script', async () => {
  const home = scratch();
  mkdirSync(join(home, 'dist'));
  cpSync(join(packed.home, 'bin'), join(home, 'bin'), { recursive: true });
  cpSync(join(packed.home, 'dist/runagain-lib'), join(home, 'dist/runagain-lib'), {
    recursive: true,
    filter: (path) => !path.endsWith('.node'),
  });
  await new Process([join(home, 'bin/runagain'), 'install', join(home, 'out')]).ended;
  for (const launcher of ['bin/runagain', 'out/runagain']) {
    const result = await run('--restart never', 'echo $NODE_OPTIONS', {
      launcher: join(home, launcher),
      env: { NODE_OPTIONS: '--bad' },
    });
    expect([result.lines, result.warnings.map(({ event }) => event)]).toEqual([['--bad'], ['addon.missing']]);
  }
});
