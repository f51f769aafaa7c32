// No image can be pulled in the lab. These root file systems, made of this machine's files, stand in for the bases.
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { ROOT } from '../../../scripts/root.js';
import { addBusybox, addFile, addProgram, librariesOf, which } from './roots.js';

const output = (program, ...args) => execFileSync(program, args, { encoding: 'utf8', cwd: ROOT }).trim();

function addNode(root) {
  const prefix = dirname(dirname(process.execPath));
  addFile(root, process.execPath, '/usr/local/bin/node');
  for (const library of librariesOf(process.execPath)) {
    const isNodesOwn = prefix !== '/usr' && library.startsWith(`${prefix}/`);
    addFile(root, library, isNodesOwn ? `/usr/local${library.slice(prefix.length)}` : library);
  }
  const npm = dirname(dirname(fs.realpathSync(which('npm'))));
  fs.cpSync(npm, join(root, 'usr/local/lib/node_modules/npm'), { recursive: true, dereference: true });
  fs.symlinkSync('../lib/node_modules/npm/bin/npm-cli.js', join(root, 'usr/local/bin/npm'));
}

function addCompiler(root) {
  const own = ['cc1', 'collect2', 'liblto_plugin.so'].map((name) => output('cc', `-print-file-name=${name}`));
  const runtime = `libgcc-${output('cc', '-dumpversion')}-dev`;
  const listed = output('dpkg', '-L', 'libc6-dev', 'linux-libc-dev', runtime).split('\n');
  for (const path of listed.filter((each) => /\.[hoa]$/.test(each) && !/san\b/.test(each))) addFile(root, path);
  for (const path of [...own, ...['cc', 'as', 'ld'].map(which)]) addProgram(root, path);
}

/** Lets the Dockerfile's own `npm ci` run offline: npm finds a package in its cache by the lock file's hash. */
function addNpmCache(root) {
  const cache = output('npm', 'config', 'get', 'cache');
  const { packages } = JSON.parse(fs.readFileSync(join(ROOT, 'package-lock.json'), 'utf8'));
  for (const [path, { integrity, version, name = path.split('node_modules/').at(-1) }] of Object.entries(packages)) {
    if (!integrity || !fs.existsSync(join(ROOT, path))) continue;
    const [algorithm, digest] = integrity.split('-');
    const hex = Buffer.from(digest, 'base64').toString('hex');
    const entry = join('_cacache/content-v2', algorithm, hex.slice(0, 2), hex.slice(2, 4), hex.slice(4));
    if (!fs.existsSync(join(cache, entry))) output('npm', 'cache', 'add', `${name}@${version}`);
    addFile(root, join(cache, entry), join('/root/.npm', entry));
  }
  fs.writeFileSync(join(root, 'root/.npmrc'), 'offline=true\naudit=false\nupdate-notifier=false\n');
}

function addPhp(root) {
  const extensions = output('php', '-r', 'echo ini_get("extension_dir");');
  const settings = output('php', '-r', 'echo PHP_CONFIG_FILE_SCAN_DIR;');
  const names = ['igbinary', 'redis', 'pcntl'].filter((name) => fs.existsSync(join(extensions, `${name}.so`)));
  for (const path of [which('php'), which('bash'), ...names.map((name) => join(extensions, `${name}.so`))])
    addProgram(root, path);
  // Debian's PHP reads the system's time zones.
  addFile(root, '/usr/share/zoneinfo/UTC');
  fs.mkdirSync(join(root, settings), { recursive: true });
  fs.writeFileSync(join(root, settings, 'extensions.ini'), names.map((name) => `extension=${name}\n`).join(''));
  // The real ones download and compile. These only insist that the extension is there already.
  const check = '#!/bin/sh\nfor name; do [ "$name" = install ] || php --ri "$name" >/dev/null || exit; done\n';
  for (const name of ['pecl', 'docker-php-ext-install', 'docker-php-ext-enable'])
    fs.writeFileSync(join(root, 'usr/bin', name), check, { mode: 0o755 });
}

export function writeStandIns(directory) {
  const contents = { busybox: [], node: [addNode, addCompiler, addNpmCache], php: [addPhp] };
  for (const [name, parts] of Object.entries(contents)) {
    const root = join(directory, name);
    addBusybox(root);
    addProgram(root, '/usr/bin/env');
    for (const add of parts) add(root);
  }
}
