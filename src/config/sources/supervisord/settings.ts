// What supervisord's keys and defaults are in our settings.
import { SUPERVISORD_CONVENTIONS } from '../../options/conventions.ts';
import type { OptionKey, Settings } from '../../options/options.ts';
import type { Origins, Resolved } from '../../options/resolve.ts';
import { SIGTERM } from '../../values/signals.ts';
import type { SectionReader } from './section.ts';
import * as values from './values.ts';

const ZERO = { from: 0, to: 0 };

const DEFAULTS = {
  restart: 'on-failure',
  maxRetries: 3,
  resetAfter: 1000,
  stopSignal: SIGTERM,
  stopTimeout: 10_000,
  essential: false,
} as const satisfies Partial<Settings>;

/** Our own flags and variables beat these defaults. */
export function withSupervisordDefaults({ settings, origins }: Resolved): Resolved {
  return {
    origins,
    settings: {
      ...settings,
      ...Object.fromEntries(Object.entries(DEFAULTS).filter(([key]) => !(key in origins))),
      cleanExitCodes: [ZERO, ...settings.cleanExitCodes],
      ...SUPERVISORD_CONVENTIONS,
    },
  };
}

type Mapping = { [Key in OptionKey]: readonly [Key, (text: string) => Settings[Key]] }[OptionKey];

export const MAPPED_KEYS: Readonly<Record<string, Mapping>> = {
  autorestart: ['restart', values.autorestart],
  exitcodes: ['cleanExitCodes', values.exitCodes],
  startretries: ['maxRetries', values.count],
  startsecs: ['resetAfter', values.seconds],
  stopsignal: ['stopSignal', values.signal],
  stopwaitsecs: ['stopTimeout', values.seconds],
  stopasgroup: ['signalGroup', values.boolean],
  user: ['user', values.user],
  numprocs: ['instances', values.numprocs],
};

/** What follows from a program's other settings. `startSecsMs` is its `startsecs`, which `reset_after` does not replace. */
export function withDerivedSettings(resolved: Resolved, startSecsMs: number): Resolved {
  const { settings, origins } = resolved;
  return {
    ...resolved,
    settings: {
      ...settings,
      releaseMustLastMs: startSecsMs,
      replacementMustLastMs: startSecsMs,
      failureMakesUnready: settings.essential || origins.essential === undefined,
      minUptime: origins.minUptime ? settings.minUptime : Math.max(settings.minUptime, startSecsMs),
    },
  };
}

/** Puts the section's keys over what it inherits. */
export function withKeysOf(section: SectionReader, keys: readonly string[], inherited: Resolved): Resolved {
  const settings: Record<string, unknown> = { ...inherited.settings };
  const origins: Origins = { ...inherited.origins };
  const templates = { ...inherited.templates };
  for (const [key, [option, parse]] of Object.entries(MAPPED_KEYS)) {
    const entry = keys.includes(key) ? section.entry(key) : undefined;
    const value = entry && section.value<unknown>(key, parse);
    if (!entry || value === undefined) continue;
    settings[option] = value;
    origins[option] = entry.where;
    templates[option] = entry.text.includes('%(ENV_') ? entry.text : undefined;
  }
  return { settings: settings as Settings, origins, templates };
}
