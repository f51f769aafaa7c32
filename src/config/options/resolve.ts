import { OWN_CONVENTIONS } from './conventions.ts';
import { optionOf } from './names.ts';
import { OPTION_KEYS, type OptionKey, type Settings } from './options.ts';
import { type Findings, type RawSetting, templateOf } from '../values/raw-setting.ts';

export type Layer = Partial<Record<OptionKey, RawSetting>>;

/** Where each setting that is not at its default came from. */
export type Origins = Partial<Record<OptionKey, string>>;

export interface Resolved {
  readonly settings: Settings;
  readonly origins: Origins;
  /** What to show for a value that must not be shown: the `${X}` or `%(ENV_X)s` that it came from. */
  readonly templates?: Partial<Record<OptionKey, string>>;
}

const initials = Object.fromEntries(OPTION_KEYS.map((key) => [key, optionOf(key).initial]));
export const DEFAULTS: Resolved = { settings: { ...initials, ...OWN_CONVENTIONS } as Settings, origins: {} };

/** Later layers win. A mistake counts even where it is overridden, since it would strike once the override goes. */
export function resolve(layers: readonly Layer[], findings: Findings, base: Resolved = DEFAULTS): Resolved {
  const settings: Record<string, unknown> = { ...base.settings };
  const origins: Origins = { ...base.origins };
  const templates = { ...base.templates };
  for (const key of OPTION_KEYS) {
    for (const layer of layers) {
      const raw = layer[key];
      const value = raw && optionOf(key).type.read(raw, findings);
      if (!raw || value === undefined) continue;
      settings[key] = value;
      origins[key] = raw.where;
      templates[key] = templateOf(raw);
    }
  }
  return { settings: settings as Settings, origins, templates };
}

/** Puts these settings back to their defaults. */
export function withDefaultsFor(keys: readonly OptionKey[], { settings, origins, templates = {} }: Resolved): Resolved {
  const without = (values: Origins): Origins =>
    Object.fromEntries(Object.entries(values).filter(([key]) => !keys.includes(key as OptionKey)));
  return {
    settings: { ...settings, ...Object.fromEntries(keys.map((key) => [key, DEFAULTS.settings[key]])) },
    origins: without(origins),
    templates: without(templates),
  };
}
