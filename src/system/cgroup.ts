// Reads the limits of our cgroup, version 1 or 2. In each function, `root` is where / is.
import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { attempt } from './errors.ts';

// Version 1 spells "no limit" as the largest number that it can hold.
const UNLIMITED_FROM = 2 ** 60;

type Controller = 'memory' | 'cpu' | 'pids';

interface Hierarchy {
  readonly version: 1 | 2;
  /** Our cgroup comes first, then each ancestor that the mount shows. */
  readonly directories: readonly string[];
}

function read(directory: string, name: string): string {
  return attempt(() => readFileSync(`${directory}/${name}`, 'utf8')) ?? '';
}

/** From a file whose lines each have a name, a space and a number. */
export function counterIn(text: string, name: string): number | undefined {
  const at = `\n${text}`.indexOf(`\n${name} `);
  return at < 0 ? undefined : parseInt(text.slice(at + name.length), 10);
}

function unescapeMountField(field: string): string {
  if (!field.includes('\\')) return field;
  return field.replace(/\\([0-7]{3})/g, (_escape: string, octal: string) => String.fromCharCode(parseInt(octal, 8)));
}

const namesIn = (path: string): readonly string[] => path.split('/').filter(Boolean);

function lineage(root: string, mountLine: string, cgroup: string): readonly string[] {
  const [, , , mountRoot = '/', mountPoint = '/'] = mountLine.split(' ').map(unescapeMountField);
  const [mounted, own] = [namesIn(mountRoot), namesIn(cgroup)];
  const isInside = mounted.every((name, depth) => name === own[depth]) && own[mounted.length] !== '..';
  const names = isInside ? own.slice(mounted.length) : [];
  const below = names.map((_name, up) => posix.join(root, mountPoint, ...names.slice(0, names.length - up)));
  return [...below, posix.join(root, mountPoint)];
}

/** A controller belongs to version 1 if that has claimed it, and otherwise to version 2. */
function findHierarchy(root: string, controller: Controller): Hierarchy {
  // Each has a number, the controllers and a path, which may hold colons too.
  const memberships = read(root, 'proc/self/cgroup')
    .split('\n')
    .map((line) => line.split(':'));
  const claimed = memberships.find(([, controllers]) => controllers?.split(',').includes(controller));
  const version = claimed === undefined ? 2 : 1;
  const cgroup = (claimed ?? memberships.find(([number]) => number === '0'))?.slice(2).join(':');
  if (cgroup === undefined) return { version, directories: [] };
  const isMount = (line: string): boolean => {
    const [type, , options = ''] = line.slice(line.indexOf(' - ') + 3).split(' ');
    return version === 2 ? type === 'cgroup2' : type === 'cgroup' && options.split(',').includes(controller);
  };
  // A later mount may hide an earlier one.
  const mounts = read(root, 'proc/self/mountinfo').split('\n').reverse();
  return { version, directories: mounts.flatMap((line) => (isMount(line) ? lineage(root, line, cgroup) : [])) };
}

const hierarchies = new Map<string, Hierarchy>();

/** Limits change while we run, but the directories that hold them do not. */
function hierarchyOf(root: string, controller: Controller): Hierarchy {
  const key = `${controller} ${root}`;
  const hierarchy = hierarchies.get(key) ?? findHierarchy(root, controller);
  hierarchies.set(key, hierarchy);
  return hierarchy;
}

const isLimit = (value: number): boolean => value > 0 && value < UNLIMITED_FROM;

function tightest(values: readonly number[]): number | undefined {
  const limits = values.filter(isLimit);
  return limits.length === 0 ? undefined : Math.min(...limits);
}

/** The tightest memory limit on this process, in bytes, or undefined if there is none. */
export function cgroupMemoryLimit(root: string = '/'): number | undefined {
  const { version, directories } = hierarchyOf(root, 'memory');
  if (version === 2) return tightest(directories.map((directory) => Number(read(directory, 'memory.max'))));
  // Version 1 also tells of ancestors that the mount hides.
  const inherited = directories[0] && counterIn(read(directories[0], 'memory.stat'), 'hierarchical_memory_limit');
  return tightest([...directories.map((directory) => read(directory, 'memory.limit_in_bytes')), inherited].map(Number));
}

/** The bytes of tmpfs files and shared memory that our cgroup is charged for. */
export function cgroupSharedMemory(root: string = '/'): number | undefined {
  const [own] = hierarchyOf(root, 'memory').directories;
  return own === undefined ? undefined : counterIn(read(own, 'memory.stat'), 'shmem');
}

/** The tightest CPU quota, in CPUs: 1.5 for `docker run --cpus 1.5`. */
export function cgroupCpuQuota(root: string = '/'): number | undefined {
  const { version, directories } = hierarchyOf(root, 'cpu');
  return tightest(
    directories.map((directory) => {
      const [quota, period] =
        version === 2
          ? read(directory, 'cpu.max').split(' ')
          : [read(directory, 'cpu.cfs_quota_us'), read(directory, 'cpu.cfs_period_us')];
      return Number(quota) / Number(period);
    }),
  );
}

/** The limit on processes and threads that leaves the least room, and how many count against it now. */
export function cgroupPidsLimit(root: string = '/'): { limit: number; used: number } | undefined {
  const limits = hierarchyOf(root, 'pids').directories.flatMap((directory) => {
    const limit = Number(read(directory, 'pids.max'));
    return isLimit(limit) ? [{ limit, used: Number(read(directory, 'pids.current')) }] : [];
  });
  return limits.sort((a, b) => a.limit - a.used - (b.limit - b.used))[0];
}

/** The file whose `oom_kill` line counts the processes of our cgroup that the kernel has killed. */
export function cgroupOomCounter(root: string = '/'): { path: string; announcesChanges: boolean } | undefined {
  const { version, directories } = hierarchyOf(root, 'memory');
  const [own] = directories;
  if (own === undefined) return undefined;
  const name = version === 2 ? 'memory.events' : 'memory.oom_control';
  return { path: posix.join(own, name), announcesChanges: version === 2 };
}

/** Whether an OOM kill takes every process of our cgroup, as Kubernetes arranges on version 2. */
export function cgroupDiesTogether(root: string = '/'): boolean {
  return hierarchyOf(root, 'memory').directories.some((directory) => Number(read(directory, 'memory.oom.group')) === 1);
}
