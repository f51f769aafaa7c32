import { isHang, type State } from './state.ts';

/** How long a run must last to clear the doubt that a failure left. */
export const PROVING_MS = 10_000;

/** The monotonic time from which the supervisor is ready, if nothing else happens. Working it out needs no timer. */
export function readyFrom(state: Readonly<State>): number {
  const { phase, run } = state;
  if (state.stop || phase.name === 'finished') return Infinity;
  if (phase.name === 'held') return phase.result.exitCode === 0 ? -Infinity : Infinity;
  if (!state.everStarted || isHang(run?.cause)) return Infinity;
  if (!state.isUnproven) return -Infinity;
  return run?.stage === 'alive' ? run.startedAt + PROVING_MS : Infinity;
}
