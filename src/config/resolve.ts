import type { Findings, RawSetting } from './raw-setting.ts';
import { optionOf } from './names.ts';
import { OPTION_KEYS, type OptionKey, type Settings } from './options.ts';

export type Layer = Partial<Record<OptionKey, RawSetting>>;

/** Where each setting that is not at its default came from. */
export type Origins = Partial<Record<OptionKey, string>>;

export interface Resolved {
  readonly settings: Settings;
  readonly origins: Origins;
}

/** Later layers win. A mistake counts even where it is overridden, since it would strike once the override goes. */
export function resolve(layers: readonly Layer[], findings: Findings): Resolved {
  const settings: Record<string, unknown> = { followsSupervisord: false };
  const origins: Origins = {};
  for (const key of OPTION_KEYS) {
    const { type, initial } = optionOf(key);
    settings[key] = initial;
    for (const layer of layers) {
      const raw = layer[key];
      const value = raw && type.read(raw, findings);
      if (!raw || value === undefined) continue;
      settings[key] = value;
      origins[key] = raw.where;
    }
  }
  return { settings: settings as Settings, origins };
}
