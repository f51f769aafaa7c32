// Builds Dockerfile.example on the stand-in bases, and gives containerd the results under the examples' own names.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../../scripts/root.js';
import { execute } from './execute.js';

export const CONSUMER = 'registry.example.com/consumer:1';
export const BROKEN_CONSUMER = 'registry.example.com/consumer:2';
export const RUNAGAIN = 'registry.example.com/runagain:1.0.0';
export const BUSYBOX = 'docker.io/library/busybox:1.37';

const DOCKERFILE = join(ROOT, 'Dockerfile.example');
const buildah = async (...args) => (await execute('buildah', args)).trim();

async function commitRoot(root, name, ...settings) {
  const container = await buildah('from', 'scratch');
  await buildah('add', container, join(process.env.LAB, 'roots', root), '/');
  await buildah('config', '--env', 'PATH=/usr/local/bin:/usr/bin:/bin', '--env', 'HOME=/root', ...settings, container);
  await buildah('commit', '--rm', container, name);
}

async function load(name) {
  const archive = join(process.env.TMPDIR, 'image.tar');
  await buildah('push', name, `docker-archive:${archive}:${name}`);
  await execute('ctr', ['--namespace', 'k8s.io', 'images', 'import', archive]);
  rmSync(archive);
}

/** The consumer's next release, which takes a while to start, as a framework does, and then crashes. */
async function commitBrokenConsumer() {
  const script = join(process.env.TMPDIR, 'consumer.php');
  writeFileSync(script, '<?php sleep(4); new Mailer();');
  const container = await buildah('from', '--pull-never', CONSUMER);
  await buildah('copy', container, script, '/app/consumer.php');
  await buildah('commit', '--rm', container, BROKEN_CONSUMER);
}

export async function buildImages() {
  for (const [, base, root] of readFileSync(DOCKERFILE, 'utf8').matchAll(/^FROM ((\w+):\S+)/gm))
    await commitRoot(root, base);
  await commitRoot('busybox', BUSYBOX);
  await commitRoot(
    'busybox',
    'localhost/pause:lab',
    '--cmd',
    `sh -c 'trap exit TERM; while :; do sleep 1d & wait; done'`,
  );
  const build = ['bud', '--pull-never', '--isolation', 'chroot', '--file', DOCKERFILE];
  await buildah(...build, '--target', 'runagain', '--tag', RUNAGAIN, ROOT);
  await buildah(...build, '--target', 'consumer', '--tag', CONSUMER, ROOT);
  await commitBrokenConsumer();
  for (const name of ['localhost/pause:lab', BUSYBOX, RUNAGAIN, CONSUMER, BROKEN_CONSUMER]) await load(name);
}

export async function inspect(name) {
  const container = await buildah('from', '--pull-never', name);
  const { OCIv1 } = JSON.parse(await buildah('inspect', '--type', 'image', name));
  return { config: OCIv1.config, root: await buildah('mount', container) };
}
