// Whether the limits on descriptors and processes leave room for a pool.
import { readdirSync } from 'node:fs';
import { logFilesOf } from '../config/plan/instance-command.ts';
import type { Plan, Program } from '../config/plan/plan.ts';
import { looksUpNames } from '../config/plan/servers.ts';
import { hasHooks } from '../core/instance/hooks.ts';
import type { Counts } from '../runtime/ports.ts';
import { cgroupPidsLimit } from '../system/cgroup.ts';
import { attempt } from '../system/errors.ts';
import { descriptorUse, limitsOn } from '../system/limits.ts';

// Two pipes, a keeper's socket, a kept log, and one for the output thread.
const DESCRIPTORS = 7;
const PIPE_DESCRIPTORS = 2;
// For the state directory, /proc, and the clients of status and HTTP.
const SPARE_DESCRIPTORS = 24;
// For output threads that have not started yet.
const SPARE_THREADS = 3;
// The threads that look at and write log files, with two writers to spare. Each has up to two descriptors.
const LOG_THREADS = 5;

// Node starts them all at its first lookup of a host's name, and aborts if it cannot.
const LOOKUP_THREADS = 4;

const totalOf = (counts: Counts): number => [...counts.values()].reduce((total, count) => total + count, 0);

const logFileCount = (program: Program): number =>
  Object.values(logFilesOf(program, 0)).filter(({ kind }) => kind === 'file').length;

function descriptorsOf(program: Program): number {
  const pipes = Number(hasHooks(program.settings)) + Number(program.settings.keepsStdinOpen);
  return DESCRIPTORS + pipes * PIPE_DESCRIPTORS + logFileCount(program);
}

/** A keeper and a run, and a check beside them. */
function processesOf({ settings }: Program): number {
  return settings.healthCmd === null && settings.readyCmd === null ? 2 : 3;
}

export function shortageFor(plan: Plan, wanted: Counts, present: Counts): string | null {
  const { programs } = plan;
  const added = (cost: (program: Program) => number): number =>
    programs.reduce((total, program) => {
      const { name, settings } = program;
      return total + ((wanted.get(name) ?? 0) * (settings.overlap ? 2 : 1) - (present.get(name) ?? 0)) * cost(program);
    }, 0);
  const count = totalOf(wanted);
  const who = count === 1 ? '1 instance needs' : `${count} instances need`;
  const lacking = (what: string, needed: number, limit: number, how: string): string | null =>
    needed > limit
      ? `${who} ${needed} ${what}, and the limit is ${limit}. Raise it (${how})${count > 1 ? ', or run fewer' : ''}`
      : null;

  const descriptors = descriptorUse();
  const logThreads = totalOf(present) === 0 && programs.some((program) => logFileCount(program) > 0) ? LOG_THREADS : 0;
  const stateThreads = Number(typeof plan.settings.stateDir === 'string');
  const ownThreads = SPARE_THREADS + stateThreads + (programs.some(looksUpNames) ? LOOKUP_THREADS : 0);
  const processes = added(processesOf) + logThreads + (totalOf(present) > 0 ? 0 : ownThreads);
  const pids = cgroupPidsLimit();
  const ownProcesses = (attempt(() => readdirSync('/proc/self/task').length) ?? 0) + 2 * totalOf(present);
  return (
    lacking(
      'open files',
      descriptors.used + added(descriptorsOf) + 2 * logThreads + SPARE_DESCRIPTORS,
      descriptors.limit,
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
      process.getuid?.() === 0 ? Infinity : (attempt(() => limitsOn('processes').soft) ?? Infinity),
      'ulimit -u',
    )
  );
}
