// runagain.pauses. It is a file of its own so that it can be synced without slowing the frequent saves of the state.
import type { Warn } from '../runtime/ports.ts';
import type { Pause } from '../core/protocol.ts';
import { attempt } from '../system/errors.ts';
import { pausesPath } from './layout.ts';
import { readJson, remove, syncDirectory, writeJson } from './safe-files.ts';
import { matches } from './state-schema.ts';

// The number that stands for a whole program in the file.
const WHOLE_PROGRAM = 1_000_000;

export function readPauses(directory: string, warn: Warn): readonly Pause[] {
  const path = pausesPath(directory);
  const value = attempt(() => readJson(path));
  if (value === undefined) return [];
  if (matches('pauses', value))
    return value.map((pause) => ({ ...pause, instance: pause.instance === WHOLE_PROGRAM ? null : pause.instance }));
  remove(path);
  warn('state.corrupt', `${path} was corrupt, so no pause is remembered. Use runagain pause to pause again`);
  return [];
}

export function writePauses(directory: string, pauses: readonly Pause[]): void {
  const stored = pauses.map((pause) => ({ ...pause, instance: pause.instance ?? WHOLE_PROGRAM }));
  if (stored.length > 0) return writeJson(directory, pausesPath(directory), stored, true);
  remove(pausesPath(directory));
  syncDirectory(directory);
}
