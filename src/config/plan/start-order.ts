import type { Program } from './plan.ts';

/**
 * Each wave holds the programs whose dependencies are all in earlier waves, by priority. A program that waits for a
 * circle is in none.
 */
export function startWaves<T extends Pick<Program, 'name' | 'priority' | 'dependsOn'>>(programs: readonly T[]): T[][] {
  const waiting = new Map(programs.map((program) => [program.name, program]));
  const waves: T[][] = [];
  for (;;) {
    const wave = [...waiting.values()].filter(
      ({ dependsOn }) => !dependsOn.some(({ program }) => waiting.has(program)),
    );
    if (wave.length === 0) return waves;
    for (const { name } of wave) waiting.delete(name);
    waves.push(wave.toSorted((one, other) => one.priority - other.priority));
  }
}
