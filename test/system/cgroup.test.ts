import { describe, expect, test } from 'vitest';
import { cgroupCpuQuota, cgroupMemoryLimit, cgroupPidsLimit } from '../../src/system/cgroup.ts';
import { cgroupTree, type Files, v1, v2, writeFiles } from '../support/file-tree.ts';

const V1_NO_LIMIT = '9223372036854771712';

type Layout<T> = [name: string, memberships: string, mounts: string, files: Files, expected: T | undefined];

describe('the memory limit', () => {
  test.each<Layout<number>>([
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
    ['v2, with colons in its name', '0::/pod:cri:box', v2(), { 'pod:cri:box/memory.max': 200 }, 200],
    ['v2, beside the mounted one', '0::/pods/box', v2('/pod'), { 'memory.max': 300, 'box/memory.max': 1 }, 300],
    ['v2, outside its cgroup namespace', '0::/../box', v2(), { 'memory.max': 300, 'box/memory.max': 1 }, 300],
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
  ])('%s', (_name, memberships, mounts, files, limit) => {
    expect(cgroupMemoryLimit(cgroupTree(memberships, mounts, files))).toBe(limit);
  });

  test('follows a change', () => {
    const root = cgroupTree('0::/', v2(), { 'memory.max': 512 });
    expect(cgroupMemoryLimit(root)).toBe(512);
    writeFiles(root, { 'sys/fs/cgroup/memory.max': 256 });
    expect(cgroupMemoryLimit(root)).toBe(256);
  });
});

describe('the CPU quota', () => {
  test.each<Layout<number>>([
    ['v2', '0::/', v2(), { 'cpu.max': '150000 100000' }, 1.5],
    ['v2 with "max"', '0::/', v2(), { 'cpu.max': 'max 100000' }, undefined],
    [
      'v2, limited by the pod',
      '0::/pod/box',
      v2(),
      { 'pod/cpu.max': '25000 50000', 'pod/box/cpu.max': '200000 100000' },
      0.5,
    ],
    [
      'v1, beside cpuset and cpuacct',
      '5:cpuset:/x\n3:cpu,cpuacct:/a',
      `${v1('/', 'cpuset')}\n${v1('/a', 'cpu,cpuacct')}`,
      { 'cpu,cpuacct/cpu.cfs_quota_us': 250000, 'cpu,cpuacct/cpu.cfs_period_us': 100000 },
      2.5,
    ],
    [
      'v1 with no quota',
      '3:cpu:/',
      v1('/', 'cpu'),
      { 'cpu/cpu.cfs_quota_us': -1, 'cpu/cpu.cfs_period_us': 100000 },
      undefined,
    ],
    ['no cgroups', '', '', {}, undefined],
  ])('%s', (_name, memberships, mounts, files, quota) => {
    expect(cgroupCpuQuota(cgroupTree(memberships, mounts, files))).toBe(quota);
  });
});

describe('the limit on processes', () => {
  test.each<Layout<{ limit: number; used: number }>>([
    ['v2', '0::/', v2(), { 'pids.max': 20, 'pids.current': 5 }, { limit: 20, used: 5 }],
    ['v2 with "max"', '0::/', v2(), { 'pids.max': 'max', 'pids.current': 5 }, undefined],
    [
      'v2, in a pod that is nearly full',
      '0::/pod/box',
      v2(),
      { 'pod/pids.max': 100, 'pod/pids.current': 98, 'pod/box/pids.max': 20, 'pod/box/pids.current': 5 },
      { limit: 100, used: 98 },
    ],
    ['v1', '8:pids:/a', v1('/a', 'pids'), { 'pids/pids.max': 4, 'pids/pids.current': 1 }, { limit: 4, used: 1 }],
  ])('%s', (_name, memberships, mounts, files, limit) => {
    expect(cgroupPidsLimit(cgroupTree(memberships, mounts, files))).toEqual(limit);
  });
});
