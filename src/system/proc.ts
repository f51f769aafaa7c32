// Reads the process table. Each function gives undefined where /proc is missing or shows another PID namespace.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { attempt } from './errors.ts';

export interface ProcessEntry {
  readonly pid: number;
  readonly parent: number;
  readonly group: number;
  readonly session: number;
  readonly isZombie: boolean;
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
  const [state, parent, group, session, , , flags] = stat?.slice(stat.lastIndexOf(')') + 2).split(' ', 7) ?? [];
  if (flags === undefined) return undefined;
  return {
    pid,
    parent: Number(parent),
    group: Number(group),
    session: Number(session),
    isZombie: state === 'Z',
    isAsleep: state === 'S',
    isBeforeExec: (Number(flags) & PF_FORKNOEXEC) !== 0,
  };
}

export function processTable(): readonly ProcessEntry[] | undefined {
  const names = hasOwnProc() ? attempt(() => readdirSync('/proc')) : undefined;
  return names?.flatMap((name) => (/^\d+$/.test(name) ? (entryOf(Number(name)) ?? []) : []));
}

export function ownChildren(): readonly number[] | undefined {
  if (!hasOwnProc()) return undefined;
  const listed = attempt(() => readFileSync(`/proc/self/task/${process.pid}/children`, 'latin1'));
  if (listed !== undefined) return listed.split(' ').filter(Boolean).map(Number);
  return processTable()?.flatMap(({ pid, parent }) => (parent === process.pid ? [pid] : []));
}

/** The processes that `isRoot` picks, with all their descendants. */
export function treesOf(isRoot: (entry: ProcessEntry) => boolean): readonly ProcessEntry[] {
  const entries = processTable() ?? [];
  const childrenOf = new Map<number, ProcessEntry[]>();
  for (const entry of entries) {
    if (!childrenOf.has(entry.parent)) childrenOf.set(entry.parent, []);
    childrenOf.get(entry.parent)?.push(entry);
  }
  const found = new Set(entries.filter(isRoot));
  for (const { pid } of found) for (const child of childrenOf.get(pid) ?? []) found.add(child);
  return [...found];
}

/** Tells containers apart even where a pod shares its processes, its network and /dev/shm. */
export function containerId(): string | undefined {
  return attempt(() => readlinkSync('/proc/self/ns/mnt'))?.replace(/\D/g, '');
}

/** For execa, which would otherwise look ours up by name, and fail once it has been deleted or renamed. */
export function ownDirectory(): string | undefined {
  return hasOwnProc() ? '/proc/self/cwd' : undefined;
}
