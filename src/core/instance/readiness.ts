import type { Settings } from '../../config/options.ts';
import { type Instance, isHang } from './state.ts';

const PROVING_AFTER_FAILURE_MS = 10_000;
const PROVING_REPLACEMENT_MS = 1000;

export function provingAfterFailure({ readyAfter }: Settings): number {
  return Math.max(PROVING_AFTER_FAILURE_MS, readyAfter ?? 0);
}

/** The monotonic time from which it is ready, if nothing else happens. Working it out needs no timer. */
export function instanceReadyFrom({
  phase,
  run,
  stopSignal,
  paused,
  everStarted,
  provingMs,
}: Readonly<Instance>): number {
  if (stopSignal !== null || paused) return Infinity;
  if ('result' in phase) return phase.result.exitCode === 0 ? -Infinity : Infinity;
  if (!everStarted || isHang(run?.cause)) return Infinity;
  if (provingMs === null) return -Infinity;
  return run?.stage === 'alive' ? run.startedAt + provingMs : Infinity;
}

export interface Trial {
  readonly verdict: 'passed' | 'failed' | 'open';
  /** When the run that is going on will have passed. */
  readonly passesAt: number;
}

/** Judges the runs that have replaced run number `replaced`. */
export function trialOf(
  settings: Settings,
  { run, lastRun }: Readonly<Instance>,
  replaced: number,
  now: number,
): Trial {
  const provingMs = settings.readyAfter ?? PROVING_REPLACEMENT_MS;
  const passesAt =
    run?.stage === 'alive' && run.number > replaced && !isHang(run.cause) ? run.startedAt + provingMs : Infinity;
  const ended = lastRun && lastRun.run > replaced ? lastRun : null;
  const hasRun = ended !== null && ended.cause !== 'start' && ended.cause !== 'before-run';
  const endedWell = ended?.outcome === 'clean' || ended?.cause === 'max-lifetime';
  if (now >= passesAt || endedWell || (hasRun && ended.durationMs >= provingMs)) return { verdict: 'passed', passesAt };
  const hasFailed = ended?.outcome === 'failed' || ended?.cause === 'max-memory';
  return { verdict: hasFailed ? 'failed' : 'open', passesAt };
}
