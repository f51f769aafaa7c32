// What the start and `check` say about a known worker.
import { flagOf, printSetting } from '../config/options/names.ts';
import { OPTION_KEYS } from '../config/options/options.ts';
import type { Program } from '../config/plan/plan.ts';
import { originOf } from '../config/plan/worker.ts';

/** Null for a program that runs no known worker. */
export function describeWorker(program: Program): string | null {
  const { worker, origins, settings } = program;
  if (!worker) return null;
  const keys = OPTION_KEYS.filter((key) => origins[key]?.startsWith(originOf(worker)));
  const defaults = keys.map((key) => `${flagOf(key)} ${printSetting(program, key)}`).join(', ');
  const known = `${settings.worker === null ? 'recognised' : 'running'} ${worker.title}`;
  return defaults === '' ? known : `${known}, and using its defaults: ${defaults}`;
}
