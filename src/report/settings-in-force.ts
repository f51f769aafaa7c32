// The settings that `runagain status` shows. A hook's command may be a secret, so they go nowhere else.
import { flagOf, printSetting } from '../config/options/names.ts';
import { OPTION_KEYS, type OptionKey, PROGRAM_OPTION_KEYS } from '../config/options/options.ts';
import type { Plan } from '../config/plan/plan.ts';
import { DEFAULTS, type Resolved } from '../config/options/resolve.ts';

export type SettingsInForce = readonly {
  /** Null for what holds for every program that does not say otherwise. */
  readonly program: string | null;
  readonly flag: string;
  readonly value: string;
}[];

function differences(
  program: string | null,
  own: Resolved,
  base: Resolved,
  keys: readonly OptionKey[],
): SettingsInForce {
  // The table of instances has their number, which `scale` may have changed.
  return keys
    .filter((key) => key !== 'instances')
    .filter((key) => own.origins[key] !== undefined && printSetting(own, key) !== printSetting(base, key))
    .map((key) => ({ program, flag: flagOf(key), value: printSetting(own, key) }));
}

export function settingsInForce(plan: Plan): SettingsInForce {
  return [
    ...differences(null, plan, DEFAULTS, OPTION_KEYS),
    ...plan.programs.flatMap((program) => differences(program.name, program, plan, PROGRAM_OPTION_KEYS)),
  ];
}
