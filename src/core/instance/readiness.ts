import type { Settings } from '../../config/options/options.ts';
import { type Instance, resultOf } from './instance.ts';
import { isHang, type Run } from './state.ts';

const PROVING_AFTER_FAILURE_MS = 10_000;

export function provingAfterFailure({ readyAfter }: Settings): number {
  return Math.max(PROVING_AFTER_FAILURE_MS, readyAfter ?? 0);
}

/** When a live run will have lasted this long, and has passed --ready-cmd if there is one. */
function runReadyFrom({ readyCmd, readyAfter }: Settings, run: Run | null, provingMs: number): number {
  if (run?.stage !== 'alive' || isHang(run.cause)) return Infinity;
  return readyCmd === null
    ? run.startedAt + provingMs
    : Math.max(run.readyAt ?? Infinity, run.startedAt + (readyAfter ?? 0));
}

/** The monotonic time from which it is ready, if nothing else happens. Working it out needs no timer. */
export function instanceReadyFrom(instance: Readonly<Instance>): number {
  const { program, run, stopSignal, paused, everStarted, provingMs } = instance;
  const { settings } = program;
  const result = resultOf(instance);
  if (stopSignal !== null || paused) return Infinity;
  if (result) return result.exitCode === 0 ? -Infinity : Infinity;
  if (settings.schedule !== null) return -Infinity;
  if (!everStarted || isHang(run?.cause) || instance.awaitsDependency || instance.awaitsOthers) return Infinity;
  // It has been resumed while its last run still drains.
  if (run?.cause === 'pause') return Infinity;
  return provingMs === null && settings.readyCmd === null ? -Infinity : runReadyFrom(settings, run, provingMs ?? 0);
}

export interface Trial {
  readonly verdict: 'passed' | 'failed' | 'open';
  /** When the run that is going on will have passed. */
  readonly passesAt: number;
}

/** Judges the runs with a higher number than `replaced`. */
export function trialOf(
  { program, run, lastRun, lastReadyRun }: Readonly<Instance>,
  replaced: number,
  now: number,
): Trial {
  const { settings } = program;
  const provingMs = settings.readyAfter ?? (settings.readyCmd === null ? settings.replacementMustLastMs : 0);
  const passesAt = run && run.number > replaced ? runReadyFrom(settings, run, provingMs) : Infinity;
  const ended = lastRun && lastRun.run > replaced ? lastRun : null;
  const hasStarted = ended !== null && ended.cause !== 'start' && ended.cause !== 'before-run';
  const hasRun = hasStarted && (settings.readyCmd === null || lastReadyRun === ended.run);
  const isOrderly = ended?.outcome === 'clean' || ended?.cause === 'max-lifetime';
  // A worker that exits 0 before it has passed --ready-cmd has not shown that it works.
  const isMeantToEnd = settings.restart !== 'always' || settings.schedule !== null;
  const endedWell = isOrderly && (hasRun || isMeantToEnd);
  if (now >= passesAt || endedWell || (hasRun && ended.durationMs >= provingMs)) return { verdict: 'passed', passesAt };
  const hasFailed = isOrderly || ended?.outcome === 'failed' || ended?.cause === 'max-memory';
  return { verdict: hasFailed ? 'failed' : 'open', passesAt };
}
