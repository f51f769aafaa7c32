import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, inject } from 'vitest';
import { ROOT } from '../../scripts/root.js';
import { addBusybox, addFile, librariesOf, which } from '../kubernetes/support/roots.js';
import { HEAD } from '../support/daemon.js';
import { boot } from '../support/empty-root.js';
import { needs, needsRoot } from '../support/needs.js';
import { Container, IDLE, RUNAGAIN, scratch, test } from '../support/product.js';

const MUSL_LOADER = `/lib/ld-musl-${process.arch === 'x64' ? 'x86_64' : 'aarch64'}.so.1`;
const LAUNCHER = '/opt/runagain/runagain';

let original;

/** One standalone copy for all the tests, which runs only after it has been moved. */
function standalone() {
  if (original) return original;
  const home = mkdtempSync(join(inject('home'), 'standalone'));
  // The strictest umask, since another user is to run it.
  const install = ['-c', 'umask 077; exec "$0" install "$1" --standalone 2>&1', RUNAGAIN, join(home, 'first')];
  const said = execFileSync('sh', install, { encoding: 'utf8' });
  renameSync(join(home, 'first'), join(home, 'moved'));
  original = { directory: join(home, 'moved'), said };
  return original;
}

/** A root file system with runagain and a static program, /busybox. It has no /bin/sh. */
function emptyRoot(context, launcher = LAUNCHER) {
  needs(context, 'a static busybox', 'command -v busybox && ! ldd "$(command -v busybox)"');
  const root = scratch();
  chmodSync(root, 0o755);
  mkdirSync(join(root, dirname(launcher)), { recursive: true });
  execFileSync('cp', ['-alT', standalone().directory, join(root, dirname(launcher))]);
  addFile(root, which('busybox'), '/busybox');
  return root;
}

/** Like Alpine: busybox, and /hello, which is linked against musl. */
function muslRoot(context) {
  needs(context, 'musl-gcc');
  const root = emptyRoot(context);
  addBusybox(root);
  // Hooks and background jobs read it, and an empty file reads the same.
  addFile(root, '/dev/null');
  addFile(root, MUSL_LOADER);
  const input = '#include <stdio.h>\nint main(void) { return puts("hello from musl") < 0; }';
  execFileSync('musl-gcc', ['-xc', '-', '-o', join(root, 'hello')], { input });
  return root;
}

const TWICE = ['--max-runs', '2', '--'];
const WHO = ['/busybox', 'sh', '-c', 'echo $PPID $(/busybox id -u) $RUNAGAIN_RUN'];

for (const proc of [true, false]) {
  const withProc = `${proc ? 'with' : 'without'} /proc`;

  test(`it is PID 1 of an empty, read-only root, ${withProc}`, async (context) => {
    const result = await boot(emptyRoot(context), [LAUNCHER, ...TWICE, ...WHO], { proc }).ended;
    expect([result.lines, result.code, result.reason], result.stderr).toEqual([['1 0 1', '1 0 2'], 0, 'Completed']);
    expect(result.events('addon.missing')).toEqual([]);
  });

  test(`it runs as a user that the image does not know, ${withProc}`, async (context) => {
    needsRoot(context);
    const result = await boot(emptyRoot(context), [LAUNCHER, ...TWICE, ...WHO], { proc, user: 12345 }).ended;
    expect([result.lines, result.code], result.stderr).toEqual([['1 12345 1', '1 12345 2'], 0]);
  });

  test(`it runs a musl program and a hook in a musl root, ${withProc}`, async (context) => {
    const argv = [
      LAUNCHER,
      '--before-run',
      '/hello >>/volume/hook',
      ...TWICE,
      'sh',
      '-c',
      '/hello; wc -l </volume/hook',
    ];
    const result = await boot(muslRoot(context), argv, { proc, variables: ['PATH=/bin'] }).ended;
    expect([result.lines, result.code], result.stderr).toEqual([['hello from musl', '1', 'hello from musl', '2'], 0]);
  });

  test(`it passes a stop on, ${withProc}`, async (context) => {
    const root = muslRoot(context);
    const script = `trap 'exit 3' TERM; ${IDLE.replace('1000', '0.1')}`;
    const consumer = boot(root, [LAUNCHER, '--', 'sh', '-c', script], { proc, variables: ['PATH=/bin'] });
    await consumer.printed('ready');
    const result = await consumer.stop();
    expect([result.code, result.reason]).toEqual([3, 'Stopped']);
  });
}

test('it runs from a path with a space, with the addon and the libraries that load on demand', async (context) => {
  const launcher = '/my tools/run again/runagain';
  const options = ['--listen', '127.0.0.1:7826', '--config', '/volume/settings.yaml'];
  const script = `echo 'maxRuns: 1' >/volume/settings.yaml; /busybox ip link set lo up; exec "$@"`;
  const fetch = 'until /busybox wget -qO- http://127.0.0.1:7826/metrics; do /busybox sleep 0.1; done';
  const argv = ['/busybox', 'unshare', '-n', '/busybox', 'sh', '-ec', script, 'sh', launcher, ...options];
  const result = await boot(emptyRoot(context, launcher), [...argv, '--', '/busybox', 'sh', '-c', fetch]).ended;
  expect([result.code, result.events('addon.missing')], result.stderr).toEqual([0, []]);
  expect(result.stdout).toContain('runagain_ready 1');
});

test('it is supervisord and supervisorctl in an empty root, with a listener, a schedule and a backlog', async (context) => {
  const root = muslRoot(context);
  const file = `${HEAD}directory=/volume
[eventlistener:first]\nevents=PROCESS_STATE\nstartsecs=0
command=sh -c 'echo READY; read header; echo "$header" >event; exec sleep 1000'
[program:timed]\ncommand=touch due\nschedule=* * * * * *
[program:scaled]\ncommand=sleep 1000\ninstances=1-2\nbacklog=list:jobs\nbacklog_url=redis://127.0.0.1:1\n`;
  const script = `ip link set lo up; cd /volume; echo "$FILE" >supervisord.conf
    ${LAUNCHER} install --as-supervisord /volume/bin >&2; supervisord -n -q /volume >&2 &
    until [ -s event ] && [ -e due ]; do sleep 0.05; done
    supervisorctl pid | cmp - supervisord.pid; pidof supervisord | cmp - supervisord.pid; xargs -0 </proc/$!/cmdline
    until ${LAUNCHER} status | grep -q jobs; do sleep 0.05; done; supervisorctl shutdown; wait $!`;
  const variables = ['PATH=/bin:/volume/bin', `FILE=${file}`];
  const result = await boot(root, ['/busybox', 'unshare', '-n', 'sh', '-ec', script], { variables }).ended;
  expect([result.code, result.lines], result.stderr).toEqual([
    0,
    [expect.stringMatching(/^supervisord \/volume\/bin\/supervisord -n -q \/volume *$/), 'Shut down'],
  ]);
  expect(result.stderr).toMatch(/ECONNREFUSED|refused/);
});

test('its Node is stripped', (context) => {
  needs(context, 'readelf');
  const library = join(standalone().directory, 'runagain-lib');
  const files = readdirSync(library).filter((name) => /^(node$|libnode)/.test(name));
  const sections = execFileSync('readelf', ['--sections', ...files], { cwd: library, encoding: 'utf8' });
  expect(sections.match(/no sections/g)).toHaveLength(files.length);
});

test("the command's environment is what the container was given", async (context) => {
  // Each of these would break the supervisor if it reached it.
  const given = ['LD_LIBRARY_PATH=/lib', 'NODE_OPTIONS=--no-such-option', 'OPENSSL_CONF=/busybox', 'a.b=c'];
  for (const variables of [[], given]) {
    const root = emptyRoot(context);
    addFile(root, '/etc/passwd', '/lib/libc.so.6');
    const result = await boot(root, [LAUNCHER, '--max-runs', '1', '/busybox', 'env'], { variables }).ended;
    expect(result.lines.toSorted()).toEqual([...variables, 'RUNAGAIN_FAILURES=0', 'RUNAGAIN_RUN=1'].toSorted());
  }
});

test("a hook's environment has nothing of the launcher's either", async (context) => {
  const argv = [LAUNCHER, '--max-runs', '1', '--before-run', 'env >/volume/seen', 'cat', '/volume/seen'];
  const result = await boot(muslRoot(context), argv, { variables: ['PATH=/bin'] }).ended;
  expect(result.lines).toContain('RUNAGAIN_RUN=1');
  expect(result.lines.filter((line) => /^(LD_|OPENSSL|NODE_|RUNAGAIN_LAUNCH)/.test(line))).toEqual([]);
});

test("the image's /etc/ld.so.preload is for the image's programs alone", async (context) => {
  const root = emptyRoot(context);
  mkdirSync(join(root, 'etc'));
  writeFileSync(join(root, 'etc/ld.so.preload'), '/agent.so\n');
  const input = 'void _exit(int); __attribute__((constructor)) static void load(void) { _exit(99); }';
  execFileSync('cc', ['-shared', '-fPIC', '-xc', '-', '-o', join(root, 'agent.so')], { input });
  const result = await boot(root, [LAUNCHER, ...TWICE, ...WHO]).ended;
  expect([result.lines, result.code], result.stderr).toEqual([['1 0 1', '1 0 2'], 0]);
});

test('a hook in an image with no shell is refused, and the error says so', async (context) => {
  const result = await boot(emptyRoot(context), [LAUNCHER, '--after-run', 'true', '--', '/busybox', 'echo', 'ran'])
    .ended;
  expect([result.code, result.stdout]).toEqual([125, '']);
  expect(result.stderr).toContain('--after-run: this image has no shell (/bin/sh)');
});

for (const flags of ['', '--standalone']) {
  test(`in an empty root, \`install DIR ${flags}\` makes a copy that needs nothing of the first`, async (context) => {
    const script = `
      ${LAUNCHER} install /volume/copy ${flags} >&2
      /volume/copy/runagain install /volume/copy ${flags} >&2
      /busybox cmp /opt/runagain/runagain-lib/LICENCES.txt /volume/copy/runagain-lib/LICENCES.txt
      /busybox mount -t tmpfs tmpfs /opt
      exec /volume/copy/runagain "$@"`;
    const result = await boot(emptyRoot(context), ['/busybox', 'sh', '-ec', script, 'sh', ...TWICE, ...WHO]).ended;
    expect([result.lines, result.code], result.stderr).toEqual([['1 0 1', '1 0 2'], 0]);
    expect(result.events('addon.missing')).toEqual([]);
  });
}

test('it carries a licence for each thing that it bundles, or warns of the gap', (context) => {
  needs(context, "Debian's record of packages", 'test -d /var/lib/dpkg/info');
  const { directory, said } = standalone();
  const text = readFileSync(join(directory, 'runagain-lib/LICENCES.txt'), 'utf8');
  const covered = [...text.matchAll(/^===== (.+) =====$/gm)].flatMap(([, names]) => names.split(/,? /));
  const { dependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json')));
  const names = covered.map((name) => basename(name));
  expect(names).toEqual(
    expect.arrayContaining(['runagain', ...Object.keys(dependencies).map((name) => basename(name))]),
  );
  expect(names).toEqual(expect.arrayContaining(['node', 'libc.so.6', 'libstdc++.so.6']));
  expect(text).toContain('Copyright Node.js contributors');
  expect(text).toContain('GNU LESSER GENERAL PUBLIC LICENSE');

  const libraries = readdirSync(join(directory, 'runagain-lib')).filter((name) => name.includes('.so'));
  expect(libraries.length).toBe(librariesOf(process.execPath).length - 1);
  const gaps = libraries.filter((name) => !names.includes(name));
  expect(libraries.filter((name) => said.includes(name))).toEqual(gaps);
});

test('a Node that came with no licence text is named in a warning', async () => {
  const home = scratch();
  const node = join(home, 'bin/node');
  addFile(home, process.execPath, 'bin/node');
  cpSync(dirname(RUNAGAIN), join(home, 'plain'), { recursive: true, filter: (path) => basename(path) !== 'node' });
  execFileSync('ln', ['-s', node, join(home, 'plain/runagain-lib/node')]);
  const env = { LD_LIBRARY_PATH: join(dirname(process.execPath), '../lib') };
  const result = await new Container([join(home, 'plain/runagain'), 'install', 'copy', '--standalone'], { env }).ended;
  expect(result.code).toBe(0);
  expect(result.stderr).toContain(`no licence text for ${node}`);
  expect(result.read('copy/runagain-lib/LICENCES.txt')).toContain(`no licence text for ${node}`);
});
