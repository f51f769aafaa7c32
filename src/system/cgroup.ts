import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { attempt } from './errors.ts';

// Version 1 spells "no limit" as the largest number that it can hold.
const UNLIMITED_FROM = 2 ** 60;

interface Hierarchy {
  readonly membership: RegExp;
  readonly mount: RegExp;
  readonly limitFile: string;
}

const HIERARCHIES: readonly Hierarchy[] = [
  {
    membership: /^\d+:(?:[^:]*,)?memory(?:,[^:]*)?:(.*)$/m,
    mount: / - cgroup \S+ (\S+,)?memory(,|$)/,
    limitFile: 'memory.limit_in_bytes',
  },
  { membership: /^0::(.*)$/m, mount: / - cgroup2 /, limitFile: 'memory.max' },
];

function unescapeMountField(field: string): string {
  return field.replace(/\\([0-7]{3})/g, (_escape: string, octal: string) => String.fromCharCode(parseInt(octal, 8)));
}

/** The directories of our cgroup and of each ancestor that this mount shows. */
function lineage(mountLine: string, cgroup: string): readonly string[] {
  const [, , , mountRoot = '/', mountPoint = '/'] = mountLine.split(' ').map(unescapeMountField);
  const inside = posix.relative(mountRoot, cgroup);
  const names = inside.startsWith('..') ? [] : inside.split('/').filter(Boolean);
  return [mountPoint, ...names.map((_name, depth) => posix.join(mountPoint, ...names.slice(0, depth + 1)))];
}

/** The tightest memory limit on this process, or undefined if there is none. `root` is where / is. */
export function cgroupMemoryLimit(root: string = '/'): number | undefined {
  const read = (path: string): string => attempt(() => readFileSync(posix.join(root, path), 'utf8')) ?? '';
  const memberships = read('/proc/self/cgroup');
  const mounts = read('/proc/self/mountinfo').split('\n');
  const limits = HIERARCHIES.flatMap(({ membership, mount, limitFile }) => {
    const cgroup = membership.exec(memberships)?.[1];
    if (cgroup === undefined) return [];
    const directories = mounts.filter((line) => mount.test(line)).flatMap((line) => lineage(line, cgroup));
    const own = directories.map((directory) => Number(read(posix.join(directory, limitFile))));
    // Version 1 also tells of ancestors that the mount hides.
    const inherited = directories.map((directory) =>
      Number(/^hierarchical_memory_limit (\d+)/m.exec(read(posix.join(directory, 'memory.stat')))?.[1]),
    );
    return [...own, ...inherited].filter((limit) => limit > 0 && limit < UNLIMITED_FROM);
  });
  return limits.length === 0 ? undefined : Math.min(...limits);
}
