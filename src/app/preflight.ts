// What can be known to go wrong on this machine before anything is started, or a command is carried out.
import { existsSync } from 'node:fs';
import { mostInstancesOf } from '../config/plan/instance-command.ts';
import { flagOf } from '../config/options/names.ts';
import type { Plan } from '../config/plan/plan.ts';
import { looksUpNames } from '../config/plan/servers.ts';
import type { ControlCommand } from '../core/control.ts';
import { HOOK_KEYS } from '../core/instance/hooks.ts';
import { allOf, type Pool } from '../core/pool/state.ts';
import { HOOK_SHELL } from '../process/spawn/command.ts';
import { checkMemoryWatches } from '../process/memory/memory-sampler.ts';
import type { Counts, Processes, Sensors } from '../runtime/ports.ts';
import { Refusal } from '../system/errors.ts';

function checkShell({ programs }: Plan): void {
  const used = [...HOOK_KEYS, 'backlogCmd' as const].filter((key) =>
    programs.some(({ settings }) => settings[key] !== null),
  );
  if (used.length === 0 || existsSync(HOOK_SHELL)) return;
  throw new Refusal(
    `${used.map(flagOf).join(', ')}: this image has no shell (${HOOK_SHELL}) to run hooks with. Add one, or drop the option`,
  );
}

/** A range may come to its MAX, or to --max-instances. */
function mostWanted({ programs, settings }: Plan): Counts {
  let shared = settings.maxInstances ?? Infinity;
  return new Map(
    programs.map((program) => {
      const most = program.range ? Math.min(program.range.max, shared) : mostInstancesOf(program);
      if (program.range) shared -= most;
      return [program.name, most];
    }),
  );
}

export function checkMachine(plan: Plan, sensors: Sensors): void {
  checkMemoryWatches(plan);
  checkShell(plan);
  const needsMore = plan.isPool || plan.programs.some(looksUpNames);
  const shortage = needsMore && sensors.shortageFor(plan, mostWanted(plan), new Map());
  if (shortage) throw new Refusal(shortage);
}

function obstacleToPlan(plan: Plan, processes: Processes): string | null {
  try {
    checkMemoryWatches(plan);
    checkShell(plan);
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
  return plan.programs.map((program) => processes.obstacleTo(program)).find(Boolean) ?? null;
}

export function obstacleTo(
  command: ControlCommand,
  state: Readonly<Pool>,
  processes: Processes,
  sensors: Sensors,
): string | null {
  const { plan } = state;
  if (!plan.isPool || (command.name !== 'scale' && command.name !== 'reload')) return null;
  const present = new Map<string, number>();
  for (const { name } of allOf(state)) present.set(name.program, (present.get(name.program) ?? 0) + 1);
  if (command.name === 'scale') {
    const wanted = new Map(present).set(command.program ?? plan.programs[0]?.name ?? '', command.count);
    return sensors.shortageFor(plan, wanted, present);
  }
  const wanted = mostWanted(command.plan);
  const grows = [...wanted].some(([name, count]) => count > (present.get(name) ?? 0));
  return obstacleToPlan(command.plan, processes) ?? (grows ? sensors.shortageFor(command.plan, wanted, present) : null);
}
