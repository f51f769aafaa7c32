// Counts anonymous and shared memory, which the kernel cannot reclaim, and not the page cache, which it can.
import { readFileSync } from 'node:fs';
import { attempt } from '../system/errors.ts';

function sumFields(path: string, fields: RegExp): number | undefined {
  const matches = [...(attempt(() => readFileSync(path, 'latin1')) ?? '').matchAll(fields)];
  return matches.length === 0 ? undefined : matches.reduce((sum, [, kibibytes]) => sum + Number(kibibytes) * 1024, 0);
}

function residentSize(pid: number): number {
  return sumFields(`/proc/${pid}/status`, /^Rss(?:Anon|Shmem):\s+(\d+)/gm) ?? 0;
}

/** Divides each shared page among its users. Another user's process, or a kernel before 5.3, does not tell. */
function proportionalSize(pid: number): number {
  return sumFields(`/proc/${pid}/smaps_rollup`, /^Pss_(?:Anon|Shmem):\s+(\d+)/gm) ?? residentSize(pid);
}

/** Exact above the limit. Below it an upper bound will do, since the exact figure walks every page table. */
export function memoryOf(pids: readonly number[], limit: number): number {
  const total = (sizeOf: (pid: number) => number): number => pids.reduce((sum, pid) => sum + sizeOf(pid), 0);
  const upperBound = total(residentSize);
  return upperBound <= limit ? upperBound : total(proportionalSize);
}
