// What stands before each line of a pool's output.
import { mostInstancesOf, processNameOf } from '../config/plan/instance-command.ts';
import type { Plan, Program } from '../config/plan/plan.ts';
import { printName } from '../core/instance/state.ts';

/** Cyan, yellow, green, magenta and blue. Red would read as an error. */
const COLOURS = [36, 33, 32, 35, 34];

const nameOf = (program: Program, instance: number): string =>
  processNameOf(program, instance) ?? printName({ program: program.name, instance });

/** Empty if the lines get none. A supervisord file gets none by default, since supervisord adds nothing. */
export function prefixIn(plan: Plan, program: Program, instance: number): string {
  const { programs, origins, settings, screen } = plan;
  const byDefault = screen !== 'log' && programs.length > 1 && !plan.supervisord;
  if (!plan.isPool || !(origins.prefix ? settings.prefix : byDefault)) return '';
  const name = nameOf(program, instance);
  if (screen === 'log') return `${name} | `;
  const width = Math.max(...programs.map((each) => nameOf(each, Math.max(0, mostInstancesOf(each) - 1)).length));
  const aligned = `${name.padEnd(width)} |`;
  const colour = COLOURS[programs.findIndex((each) => each.name === program.name) % COLOURS.length];
  return screen === 'colour' && colour ? `\x1b[${colour}m${aligned}\x1b[0m ` : `${aligned} `;
}
