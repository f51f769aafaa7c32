// Whether the limits on descriptors and processes leave room for a pool.
import { readdirSync, readFileSync } from 'node:fs';
import type { Plan, Program } from '../config/plan.ts';
import { hasHooks } from '../core/instance/hooks.ts';
import { cgroupPidsLimit } from '../system/cgroup.ts';
import { attempt } from '../system/errors.ts';

// Two pipes, a keeper's socket, a kept log, and one for the output thread.
const DESCRIPTORS = 7;
const HOOK_DESCRIPTORS = 2;
// For the state directory, /proc, and the clients of status and HTTP.
const SPARE_DESCRIPTORS = 24;
// For output threads that have not started yet.
const SPARE_THREADS = 3;

const entriesIn = (directory: string): number => attempt(() => readdirSync(directory).length) ?? 0;

function softLimit(name: string): number {
  const limits = attempt(() => readFileSync('/proc/self/limits', 'latin1')) ?? '';
  return Number(new RegExp(`^Max ${name} +(\\d+)`, 'm').exec(limits)?.[1] ?? Infinity);
}

/** `counts` and `present` have a number of instances for each program. */
export function shortageFor({ programs }: Plan, counts: readonly number[], present: readonly number[]): string | null {
  const sum = (cost: (program: Program) => number): number =>
    programs.reduce((total, program, index) => {
      const added = (counts[index] ?? 0) * (program.settings.overlap ? 2 : 1) - (present[index] ?? 0);
      return total + added * cost(program);
    }, 0);
  const instances = counts.reduce((total, count) => total + count, 0);
  const lacking = (what: string, needed: number, limit: number, how: string): string | null =>
    needed > limit
      ? `${instances} instances need ${needed} ${what}, and the limit is ${limit}. Raise it (${how}), or run fewer`
      : null;

  const descriptors = sum(({ settings }) => DESCRIPTORS + (hasHooks(settings) ? HOOK_DESCRIPTORS : 0));
  // A keeper and a run, and a health check beside them.
  const processes =
    sum(({ settings }) => (settings.healthCmd === null ? 2 : 3)) + (present.some(Boolean) ? 0 : SPARE_THREADS);
  const pids = cgroupPidsLimit();
  const ownProcesses = entriesIn('/proc/self/task') + 2 * present.reduce((total, count) => total + count, 0);
  return (
    lacking(
      'open files',
      entriesIn('/proc/self/fd') + descriptors + SPARE_DESCRIPTORS,
      softLimit('open files'),
      'ulimit -n',
    ) ??
    lacking(
      'processes and threads',
      (pids?.used ?? 0) + processes,
      pids?.limit ?? Infinity,
      "--pids-limit, or the kubelet's podPidsLimit",
    ) ??
    // The kernel does not hold root to this one.
    lacking(
      'processes and threads',
      ownProcesses + processes,
      process.getuid?.() === 0 ? Infinity : softLimit('processes'),
      'ulimit -u',
    )
  );
}
