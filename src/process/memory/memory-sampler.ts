import type { Plan } from '../../config/plan/plan.ts';
import type { Sensors } from '../../runtime/ports.ts';
import { cgroupMemoryLimit, cgroupSharedMemory } from '../../system/cgroup.ts';
import { Refusal } from '../../system/errors.ts';
import { hasOwnProc } from '../../system/proc.ts';
import { memoryOf } from './memory.ts';

// A keeper's own pages, and what the kernel charges for it and for an instance's pipes.
const BYTES_FOR_AN_INSTANCE = 256 * 1024;
// How much of the limit the logs are expected to grow by before the next sample.
const LOGS_SHARE_AHEAD = 1 / 16;

export function checkMemoryWatches({ programs }: Plan): void {
  for (const { maxMemory } of programs.map(({ settings }) => settings)) {
    if (maxMemory === null) continue;
    if (!hasOwnProc()) throw new Refusal("--max-memory needs this PID namespace's /proc. Mount it, or drop the option");
    if ('bytes' in maxMemory || cgroupMemoryLimit() !== undefined) continue;
    const fix = 'Set a memory limit on the container, or give a size such as 512Mi';
    throw new Refusal(`--max-memory ${maxMemory.percent}% is a share of the cgroup's limit, and there is none. ${fix}`);
  }
}

/** The exact figure differs from the cheap one only where processes share pages. */
export function memoryOfRun(pids: readonly number[]): number {
  return memoryOf(pids, pids.length > 1 ? 0 : Infinity);
}

/** Room for logs that may never be written must not cost the runs their memory, so a large allowance counts as it fills. */
function roomForLogs(mostBytes: number, limit: number): number {
  const ahead = limit * LOGS_SHARE_AHEAD;
  return mostBytes <= ahead ? mostBytes : Math.min(mostBytes, (cgroupSharedMemory() ?? Infinity) + ahead);
}

export function memorySampler(tmpfsBytes: () => number): Sensors['sampleMemory'] {
  return (runs, exact) => {
    const limit = cgroupMemoryLimit() ?? null;
    return {
      exact,
      runs: runs.map(({ slot, pids }) => ({ slot, bytes: memoryOf(pids, exact ? 0 : Infinity) })),
      limit,
      overhead:
        limit === null
          ? 0
          : memoryOf([process.pid], Infinity) + runs.length * BYTES_FOR_AN_INSTANCE + roomForLogs(tmpfsBytes(), limit),
    };
  };
}
