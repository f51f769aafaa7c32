// Finds what a command's targets name.
import { processNameOf } from '../../../config/plan/instance-command.ts';
import { quote } from '../../../config/values/raw-setting.ts';
import type { Target } from '../../control.ts';
import type { Instance } from '../../instance/instance.ts';
import { printName } from '../../instance/state.ts';
import { groupsOf, type Pool } from '../state.ts';
import { isTarget, isWholeTarget, type Targetable } from '../targets.ts';
import type { Order } from './replies.ts';

/** Why a command is refused, before it has changed anything; or else its goals, and the names of what it changes. */
export type Answer = string | (Order & { readonly changed: readonly string[] });

export interface Choice {
  /** With those that are leaving. */
  readonly instances: readonly Instance[];
  /** The programs that are meant as a whole. */
  readonly programs: ReadonlySet<string>;
  /** Whether a target other than `all` names the instance. */
  readonly isNamed: (instance: Instance) => boolean;
}

export const keysOf = (instances: readonly Instance[]): readonly string[] => instances.map(({ key }) => key);

export function targetableOf({ name, program }: Instance): Targetable {
  return {
    ...name,
    processName: processNameOf(program, name.instance) ?? undefined,
    group: program.group ?? undefined,
  };
}

function describePrograms(pool: Readonly<Pool>): string {
  const described = [...groupsOf(pool)].map(([name, { instances }]) => {
    const [first, last] = [instances.at(0), instances.at(-1)];
    return first && last && first !== last ? `${first.key} to ${last.key}` : (first?.key ?? name);
  });
  return described.length > 0 ? `There are ${described.join(', ')}` : 'There is no program';
}

export function choose(pool: Readonly<Pool>, targets: readonly Target[]): Choice | string {
  const unmatched = new Set(targets);
  const programs = new Set<string>();
  const named = new Set<string>();
  const instances: Instance[] = [];
  const matching = (isMatch: (target: Target) => boolean): readonly Target[] => {
    const found = targets.filter(isMatch);
    for (const target of found) unmatched.delete(target);
    return found;
  };
  unmatched.delete('all');
  for (const [name, { desired, instances: present }] of groupsOf(pool)) {
    const group = desired.program.group ?? undefined;
    if (targets.length === 0 || matching((target) => isWholeTarget(target, { program: name, group })).length > 0)
      programs.add(name);
    for (const instance of present) {
      const targetable = targets.length > 0 && targetableOf(instance);
      const found = targetable ? matching((target) => isTarget(target, targetable, pool.desired)) : [];
      if (found.length > 0 || programs.has(name)) instances.push(instance);
      if (found.some((target) => target !== 'all')) named.add(instance.key);
    }
  }
  const [unknown] = unmatched;
  if (unknown === undefined) return { instances, programs, isNamed: ({ key }) => named.has(key) };
  return `${quote(typeof unknown === 'string' ? unknown : printName(unknown))} names no instance. ${describePrograms(pool)}`;
}
