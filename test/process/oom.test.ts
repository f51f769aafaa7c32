import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { OomWatch } from '../../src/process/memory/oom.ts';
import { chooseOomDefence, type OomDefence } from '../../src/process/memory/oom-score.ts';
import { cgroupTree, v1, v2, writeFiles } from '../support/file-tree.ts';

beforeEach(() => {
  vi.useFakeTimers();
  vi.spyOn(process, 'uptime').mockImplementation(() => performance.now() / 1000);
});
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

describe.each([
  {
    name: 'v1',
    member: '4:memory:/',
    mount: v1(),
    limit: 'memory/memory.limit_in_bytes',
    counter: 'memory/memory.oom_control',
  },
  { name: 'v2', member: '0::/', mount: v2(), limit: 'memory.max', counter: 'memory.events' },
])('cgroup $name', ({ member, mount, limit, counter }) => {
  /** The cgroup has seen five kills before the supervisor starts. */
  function watching(runs: number): { watch: OomWatch; kill: (count: number) => void } {
    let kills = 5;
    const text = (): string => `oom_kill_disable 0\noom 9\noom_kill ${kills}\noom_group_kill 0`;
    const root = cgroupTree(member, mount, { [limit]: 4096, [counter]: text() });
    const watch = new OomWatch(null, root);
    for (let run = 0; run < runs; run++) watch.beforeRun();
    const kill = (count: number): void => {
      kills += count;
      writeFiles(root, { [`sys/fs/cgroup/${counter}`]: text() });
    };
    return { watch, kill };
  }

  test('a kill explains the death of a run that is hours old', () => {
    const { watch, kill } = watching(1);
    vi.advanceTimersByTime(7_200_000);
    kill(1);
    expect(watch.explains(137)).toEqual({ limit: 4096 });
  });

  test('kill -9 is not explained', () => {
    expect(watching(1).watch.explains(137)).toBeNull();
  });

  test('nor is it by the kill of a child, long before', () => {
    const { watch, kill } = watching(1);
    vi.advanceTimersByTime(7_200_000);
    kill(1);
    vi.advanceTimersByTime(62_000);
    expect(watch.explains(137)).toBeNull();
  });

  test('nor by a kill in the run before, which ended in its own way', () => {
    const { watch, kill } = watching(1);
    kill(1);
    expect(watch.explains(1)).toBeNull();
    watch.beforeRun();
    expect(watch.explains(137)).toBeNull();
  });

  test('two kills explain two runs of a pool, with a restart between, and not a third', () => {
    const { watch, kill } = watching(3);
    kill(2);
    expect(watch.explains(137)).not.toBeNull();
    watch.beforeRun();
    expect(watch.explains(137)).not.toBeNull();
    expect(watch.explains(137)).toBeNull();
  });
});

test('with no cgroup, nothing is explained and no timer is set', () => {
  const watch = new OomWatch(null, cgroupTree('', '', {}));
  watch.beforeRun();
  expect(watch.explains(137)).toBeNull();
  expect(vi.getTimerCount()).toBe(0);
});

test.each<[string, number | 'max', number, number, OomDefence]>([
  ['Docker', 256, 0, 0, { kind: 'raise', score: 219 }],
  ['a large limit', 8192, 0, 0, { kind: 'raise', score: 7 }],
  ['a Guaranteed pod', 256, -997, 0, { kind: 'raise', score: -778 }],
  ['a Burstable pod', 256, 985, 0, { kind: 'shrink' }],
  ['a limit no larger than runagain', 48, 0, 0, { kind: 'shrink' }],
  ['a cgroup that dies together', 256, 0, 1, { kind: 'none' }],
  ['a container that may not be killed', 256, -1000, 0, { kind: 'none' }],
  ['no limit', 'max', 0, 0, { kind: 'none' }],
])('the defence against the OOM killer, for %s', (_name, mebibytes, score, together, defence) => {
  const limit = mebibytes === 'max' ? 'max' : mebibytes * 2 ** 20;
  const root = cgroupTree('0::/', v2(), { 'memory.max': limit, 'memory.oom.group': together });
  writeFiles(root, { 'proc/self/oom_score_adj': score });
  expect(chooseOomDefence(root)).toEqual(defence);
});
