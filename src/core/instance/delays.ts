import type { Settings } from '../../config/options/options.ts';

export const SHORT_RUNS_ALLOWED = 10;

export function jittered(settings: Settings, ms: number, random: number): number {
  return Math.round(ms * (1 - (settings.jitter / 100) * random));
}

export function backoffAfter(settings: Settings, failures: number, random: number): number {
  // The exponent is bounded because 0 times Infinity is not a number.
  const doubled = settings.backoff * 2 ** Math.min(failures - 1, 64);
  return jittered(settings, Math.min(doubled, settings.backoffMax), random);
}

export function pauseAfterCleanRun(settings: Settings, shortRuns: number, durationMs: number): number {
  const spacing = shortRuns >= SHORT_RUNS_ALLOWED ? Math.ceil(settings.minUptime - durationMs) : 0;
  return Math.max(settings.restartDelay, spacing);
}
