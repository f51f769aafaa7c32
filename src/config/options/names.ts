import type { Option } from './option.ts';
import { OPTIONS, type OptionKey, type Settings } from './options.ts';

export const VARIABLE_PREFIX = 'RUNAGAIN_';

export function optionOf(key: OptionKey): Option<unknown> {
  return OPTIONS[key];
}

export function flagOf(key: OptionKey): string {
  return `--${OPTIONS[key].flag ?? key.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
}

export function variableOf(key: OptionKey): string {
  return VARIABLE_PREFIX + flagOf(key).slice(2).replaceAll('-', '_').toUpperCase();
}

export function defaultTextOf(key: OptionKey): string {
  const { defaultText, type, initial } = optionOf(key);
  return defaultText ?? type.print(initial);
}

/** A setting's value as reports may show it. */
export function printSetting(
  { settings, templates }: { readonly settings: Settings; readonly templates?: Partial<Record<OptionKey, string>> },
  key: OptionKey,
): string {
  return templates?.[key] ?? optionOf(key).type.print(settings[key]);
}
