// When one instance is ready, leaving aside what its pool has to say.
import type { Settings } from '../../config/options/options.ts';
import { type Instance, resultOf } from './instance.ts';
import { isHang } from './state.ts';

const READY_AFTER_FAILURE_MS = 10_000;

export function readyAfterFailure({ readyAfter }: Settings): number {
  return Math.max(READY_AFTER_FAILURE_MS, readyAfter ?? 0);
}

/** The monotonic time from which it is ready, if nothing else happens. Working it out needs no timer. */
export function instanceReadyFrom(instance: Readonly<Instance>): number {
  const { program, run, readyAfterMs } = instance;
  const { schedule, readyCmd, readyAfter } = program.settings;
  const result = resultOf(instance);
  if (result) return result.exitCode === 0 ? -Infinity : Infinity;
  if (schedule !== null) return -Infinity;
  // A run that a pause has asked to end takes no more work, even if the instance has been resumed since.
  if (isHang(run?.cause) || run?.cause === 'pause') return Infinity;
  if (readyAfterMs === null && readyCmd === null) return -Infinity;
  if (run?.stage !== 'alive') return Infinity;
  return readyCmd === null
    ? run.startedAt + (readyAfterMs ?? 0)
    : Math.max(run.readyAt ?? Infinity, run.startedAt + (readyAfter ?? 0));
}
