// What reports know besides the state.
import { conceal, runFileOf } from '../config/plan/instance-command.ts';
import type { Settings } from '../config/options/options.ts';
import type { Plan, Program } from '../config/plan/plan.ts';
import { type InstanceName, printName } from '../core/instance/state.ts';

export interface Subject {
  readonly plan: Plan;
  /** For each program, what its command is called. */
  readonly commandNames: readonly string[];
}

/** Returns what gives the subject for the plan in force. A program that a reload has removed stays, while it drains. */
export function subjectKeeper(first: Subject, commandName: (program: Program) => string): (plan: Plan) => Subject {
  let [known, subject] = [first.plan, first];
  return (plan) => {
    if (plan === known) return subject;
    const names = new Set(plan.programs.map(({ name }) => name));
    const programs = [...plan.programs, ...subject.plan.programs.filter(({ name }) => !names.has(name))];
    [known, subject] = [plan, { plan: { ...plan, programs }, commandNames: programs.map(commandName) }];
    return subject;
  };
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
    heartbeatFile: () => (program ? conceal(program, runFileOf('heartbeatFile', program, instance, null) ?? '') : ''),
  };
}
