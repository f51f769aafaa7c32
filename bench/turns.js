// Subjects take turns, so that a noisy spell hits them all.
import { median, newDirectory, percentile } from './rig.js';

/** Calls `measure` for each subject in turn, `rounds` times, and pools each subject's values. */
export async function inTurns(subjects, rounds, measure) {
  const pooled = Object.fromEntries(Object.keys(subjects).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, subject] of Object.entries(subjects))
      pooled[name].push(...[await measure(subject, newDirectory())].flat());
  }
  return Object.entries(pooled);
}

export const only = (peers, keep) =>
  Object.fromEntries(Object.entries(peers).filter(([name, peer]) => keep(name, peer)));
export const medians = (figure, pooled) => pooled.map(([name, values]) => [figure, name, median(values)]);

/** The median and the 99th percentile. */
export const spread = (figure, pooled) => [
  ...medians(`${figure}, median (ms)`, pooled),
  ...pooled.map(([name, gaps]) => [`${figure}, p99 (ms)`, name, percentile(gaps, 0.99)]),
];
