import type { Pool } from '../state.ts';

/** Of these programs, those that may be asked to end: the highest priority, and not what the others there depend on. */
export function firstToEnd({ desired }: Readonly<Pool>, names: Iterable<string>): ReadonlySet<string> {
  const programs = [...new Set(names)].flatMap((name) => desired.get(name)?.program ?? []);
  const highest = Math.max(...programs.map(({ priority }) => priority));
  const first = programs.filter(({ priority }) => priority === highest);
  const needed = new Set(first.flatMap(({ dependsOn }) => dependsOn.map(({ program }) => program)));
  for (const name of needed) for (const { program } of desired.get(name)?.program.dependsOn ?? []) needed.add(program);
  const free = first.filter(({ name }) => !needed.has(name));
  // Programs that were updated one at a time can form a circle, and a stop must still end them.
  return new Set((free.length > 0 ? free : first).map(({ name }) => name));
}
