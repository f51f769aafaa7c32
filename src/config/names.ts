import { OPTIONS, type Option, type OptionKey } from './options.ts';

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
