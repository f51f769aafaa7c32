import type * as V8 from 'node:v8';

// By then every bundle has been loaded: after a change of flags, V8 refuses their code caches.
const WARM_AFTER_RUNS = 20;

/** Call once a run. Left alone, V8 spends 15 MB on making many restarts faster, and gains nothing. */
export function heapKeeper(): () => void {
  let runs = 0;
  return () => {
    if (++runs !== WARM_AFTER_RUNS) return;
    const { setFlagsFromString } = require('node:v8') as typeof V8;
    setFlagsFromString('--no-opt --no-maglev --semi-space-growth-factor=1 --optimize-for-size');
  };
}
