// The order in which programs start, as `runagain check` prints it.
import type { Dependency, Program } from '../config/plan/plan.ts';
import { visible } from '../config/values/raw-setting.ts';
import { startWaves } from '../config/plan/start-order.ts';
import { table } from './table.ts';

const awaited = ({ program, condition }: Dependency): string =>
  `${program} ${condition === 'ready' ? 'is ready' : 'has completed'}`;

/** Empty if no program waits for another. Programs with one number do not wait for each other. */
export function explainOrder(programs: readonly Program[]): string {
  if (programs.every(({ dependsOn }) => dependsOn.length === 0)) return '';
  const rows = startWaves(programs).flatMap((wave, index) =>
    wave.map(({ name, dependsOn }) => {
      const when = dependsOn.length === 0 ? 'at once' : `when ${dependsOn.map(awaited).join(' and ')}`;
      return [String(index + 1), name, when].map(visible);
    }),
  );
  return `start order\n${table(rows).replace(/^(?=.)/gm, '  ')}`;
}
