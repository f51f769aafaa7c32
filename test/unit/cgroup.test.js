import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { cgroupMemoryLimit } from '../../src/system/cgroup.ts';

const V1_NO_LIMIT = '9223372036854771712';
const v2 = (root = '/', at = '/sys/fs/cgroup') =>
  `30 25 0:26 ${root} ${at} rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate`;
const v1 = (root = '/') => `35 25 0:31 ${root} /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory`;

test.each([
  ['v2 in a cgroup namespace', '0::/', v2(), { 'memory.max': 512 }, 512],
  ['v2 with "max"', '0::/', v2(), { 'memory.max': 'max' }, undefined],
  [
    'v2, limited by the pod',
    '0::/pod/box',
    v2(),
    { 'pod/memory.max': 300, 'pod/box/memory.max': 'max', 'other/memory.max': 1 },
    300,
  ],
  ['v2, tighter than its pod', '0::/pod/box', v2(), { 'pod/memory.max': 300, 'pod/box/memory.max': 200 }, 200],
  ['v2, mounted from below the root', '0::/pod/box', v2('/pod'), { 'box/memory.max': 200 }, 200],
  ['v1, as Docker mounts it', '4:memory:/docker/a', v1('/docker/a'), { 'memory/memory.limit_in_bytes': 400 }, 400],
  ['v1 with no limit', '4:memory:/', v1(), { 'memory/memory.limit_in_bytes': V1_NO_LIMIT }, undefined],
  [
    'v1, nested',
    '4:cpu,memory:/a/b',
    v1(),
    { 'memory/a/memory.limit_in_bytes': 100, 'memory/a/b/memory.limit_in_bytes': V1_NO_LIMIT },
    100,
  ],
  [
    'v1, limited by a hidden ancestor',
    '4:memory:/a/b',
    v1('/a/b'),
    { 'memory/memory.limit_in_bytes': V1_NO_LIMIT, 'memory/memory.stat': 'rss 1\nhierarchical_memory_limit 700' },
    700,
  ],
  [
    'both at once',
    '4:memory:/\n0::/',
    `${v1()}\n${v2('/', '/sys/fs/cgroup/unified')}`,
    { 'memory/memory.limit_in_bytes': 400 },
    400,
  ],
  ['no cgroups', '', '', {}, undefined],
])('%s', (_layout, memberships, mounts, files, limit) => {
  const root = mkdtempSync(join(tmpdir(), 'runagain-cgroup-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const tree = Object.entries(files).map(([path, content]) => [`sys/fs/cgroup/${path}`, content]);
  for (const [path, content] of [['proc/self/cgroup', memberships], ['proc/self/mountinfo', mounts], ...tree]) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), `${content}\n`);
  }
  expect(cgroupMemoryLimit(root)).toBe(limit);
});
