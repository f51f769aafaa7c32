// Reads the process table. Each function gives undefined where /proc is missing or shows another PID namespace.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { SIGRTMAX } from '../config/values/signals.ts';
import { attempt } from './errors.ts';

export interface ProcessEntry {
  readonly pid: number;
  readonly parent: number;
  readonly group: number;
  readonly session: number;
  readonly name: string;
  /** In hundredths of a second since boot. */
  readonly startedAtTicks: number;
  readonly isZombie: boolean;
  readonly isStopped: boolean;
  readonly isAsleep: boolean;
  /** It still runs the program that it was forked from. */
  readonly isBeforeExec: boolean;
}

const PF_FORKNOEXEC = 0x40;

export function hasOwnProc(): boolean {
  return attempt(() => readlinkSync('/proc/self')) === String(process.pid);
}

/** Unlike the others, it does not check whose /proc this is, so give it only a pid that one of them gave. */
export function entryOf(pid: number): ProcessEntry | undefined {
  const stat = attempt(() => readFileSync(`/proc/${pid}/stat`, 'latin1'));
  // The name, in brackets, may hold anything.
  const nameEnd = stat?.lastIndexOf(')') ?? 0;
  const fields = stat?.slice(nameEnd + 2).split(' ', 20) ?? [];
  const [state, parent, group, session, , , flags] = fields;
  if (stat === undefined || flags === undefined) return undefined;
  return {
    pid,
    parent: Number(parent),
    group: Number(group),
    session: Number(session),
    name: stat.slice(stat.indexOf('(') + 1, nameEnd),
    startedAtTicks: Number(fields[19]),
    isZombie: state === 'Z',
    isStopped: state === 'T',
    isAsleep: state === 'S',
    isBeforeExec: (Number(flags) & PF_FORKNOEXEC) !== 0,
  };
}

export const isAlive = (pid: number): boolean => entryOf(pid)?.isZombie === false;

export function dispositionsOf(pid: number): {
  readonly catches: readonly number[];
  readonly ignores: readonly number[];
} {
  const status = attempt(() => readFileSync(`/proc/${pid}/status`, 'latin1')) ?? '';
  const signalsIn = (field: string): readonly number[] => {
    const mask = BigInt(`0x${new RegExp(`^${field}:\\s*([0-9a-f]+)`, 'm').exec(status)?.[1] ?? 0}`);
    return Array.from({ length: SIGRTMAX }, (_each, index) => index + 1).filter(
      (signal) => (mask >> BigInt(signal - 1)) & 1n,
    );
  };
  return { catches: signalsIn('SigCgt'), ignores: signalsIn('SigIgn') };
}

export function processTable(): readonly ProcessEntry[] | undefined {
  const names = hasOwnProc() ? attempt(() => readdirSync('/proc')) : undefined;
  return names?.flatMap((name) => (/^\d+$/.test(name) ? (entryOf(Number(name)) ?? []) : []));
}

function listedChildren(pid: number, thread: number | string): readonly number[] | undefined {
  const listed = attempt(() => readFileSync(`/proc/${pid}/task/${thread}/children`, 'latin1'));
  return listed?.split(' ').filter(Boolean).map(Number);
}

function childrenInTable(of: number): readonly number[] | undefined {
  return processTable()?.flatMap(({ pid, parent }) => (parent === of ? [pid] : []));
}

/** For a process that starts children from its main thread alone, as we and our keepers do. */
export function childrenOf(pid: number): readonly number[] | undefined {
  return hasOwnProc() ? (listedChildren(pid, pid) ?? childrenInTable(pid)) : undefined;
}

/** These processes, with the descendants of those that `isOpened` picks. It reads no more of the process table than that. */
export function withDescendants(
  roots: readonly number[],
  isOpened: (pid: number) => boolean = () => true,
): readonly number[] {
  if (roots.length === 0 || !hasOwnProc()) return [];
  // Some kernels are built without these lists.
  if (!listedChildren(process.pid, process.pid)) return treesOf(({ pid }) => roots.includes(pid)).map(({ pid }) => pid);
  const found = new Set(roots);
  for (const pid of found) {
    if (!isOpened(pid)) continue;
    const threads = attempt(() => readdirSync(`/proc/${pid}/task`)) ?? [];
    for (const thread of threads) for (const child of listedChildren(pid, thread) ?? []) found.add(child);
  }
  return [...found];
}

/** The processes that `isRoot` picks, with all their descendants. */
export function treesOf(
  isRoot: (entry: ProcessEntry) => boolean,
  entries: readonly ProcessEntry[] = processTable() ?? [],
): readonly ProcessEntry[] {
  const byParent = new Map<number, ProcessEntry[]>();
  for (const entry of entries) {
    if (!byParent.has(entry.parent)) byParent.set(entry.parent, []);
    byParent.get(entry.parent)?.push(entry);
  }
  const found = new Set(entries.filter(isRoot));
  for (const { pid } of found) for (const child of byParent.get(pid) ?? []) found.add(child);
  return [...found];
}

/** Tells containers apart even where a pod shares its processes, its network and /dev/shm. */
export function containerId(): string | undefined {
  return attempt(() => readlinkSync('/proc/self/ns/mnt'))?.slice('mnt:['.length, -1);
}

/** For execa, which would otherwise look ours up by name, and fail once it has been deleted or renamed. */
export function ownDirectory(): string | undefined {
  return hasOwnProc() ? '/proc/self/cwd' : undefined;
}
