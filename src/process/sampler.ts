import { statSync } from 'node:fs';
import type { Settings } from '../config/options.ts';
import type { Processes, Sampler } from '../runtime/ports.ts';
import type { Channel } from '../runtime/output-port.ts';
import { cgroupMemoryLimit } from '../system/cgroup.ts';
import { attempt, Refusal } from '../system/errors.ts';
import { memoryOf } from './memory.ts';
import { hasOwnProc } from '../system/proc.ts';

export function memoryLimitInBytes({ maxMemory }: Settings): number {
  if (maxMemory === null) return Infinity;
  if (!hasOwnProc()) throw new Refusal("--max-memory needs this PID namespace's /proc. Mount it, or drop the option");
  if ('bytes' in maxMemory) return maxMemory.bytes;
  const containerLimit = cgroupMemoryLimit();
  if (containerLimit === undefined) {
    const fix = 'Set a memory limit on the container, or give a size such as 512Mi';
    throw new Refusal(`--max-memory ${maxMemory.percent}% is a share of the cgroup's limit, and there is none. ${fix}`);
  }
  return Math.floor((containerLimit * maxMemory.percent) / 100);
}

/** Only a change of the file's times counts, never their value, so the wall clock may jump. */
function heartbeatOf(path: string): string | null {
  const stats = attempt(() => statSync(path, { bigint: true, throwIfNoEntry: false }));
  return stats ? `${stats.ino} ${stats.mtimeNs} ${stats.ctimeNs}` : null;
}

export function createSampler(settings: Settings, limit: number, processes: Processes, output: Channel): Sampler {
  return (withMemory) => ({
    ...output.measure(),
    heartbeat: settings.heartbeatFile === null ? null : heartbeatOf(settings.heartbeatFile),
    memory: withMemory ? { used: memoryOf(processes.members(), limit), limit } : null,
  });
}
