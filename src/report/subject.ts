// What reports know besides the state.
import type { Settings } from '../config/options.ts';
import type { Plan } from '../config/plan.ts';
import type { InstanceName } from '../core/instance/state.ts';
import { printName } from '../core/pool/state.ts';

export interface Subject {
  readonly plan: Plan;
  /** For each program, what its command is called. */
  readonly commandNames: readonly string[];
}

/** One instance, as a report sees it. */
export interface About {
  readonly settings: Settings;
  readonly command: string;
  /** The command, and in a pool the instance too: `mail:2 (php)`. */
  readonly who: string;
  heartbeatFile(): string;
}

/** Outside pool mode nothing names its instance, since there is only one. */
export function about({ plan, commandNames }: Subject, name: Partial<InstanceName> | undefined): About {
  const index = Math.max(
    0,
    plan.programs.findIndex((each) => each.name === name?.program),
  );
  const program = plan.programs[index];
  const command = commandNames[index] ?? '""';
  const instance = name?.instance ?? 0;
  return {
    settings: program?.settings ?? plan.settings,
    command,
    who: plan.isPool && program ? `${printName({ program: program.name, instance })} (${command})` : command,
    heartbeatFile: () => program?.conceal(program.commandOf(instance).heartbeatFile ?? '') ?? '',
  };
}
