// What can only be judged with all the settings in view.
import type { Findings } from './raw-setting.ts';
import { flagOf, optionOf } from './names.ts';
import type { OptionKey, Settings } from './options.ts';
import type { Resolved } from './resolve.ts';
import { signalName } from './signals.ts';

export interface Circumstances {
  readonly bareShellOnTerminal: boolean;
  readonly logsToTerminal: boolean;
}

/** Defaults give way to the circumstances, and to settings that they would otherwise contradict. */
export function adaptDefaults({ settings, origins }: Resolved, circumstances: Circumstances): Settings {
  return {
    ...settings,
    restart: !origins.restart && circumstances.bareShellOnTerminal ? 'never' : settings.restart,
    logFormat: !origins.logFormat && circumstances.logsToTerminal ? 'text' : settings.logFormat,
    backoff: origins.backoff ? settings.backoff : Math.min(settings.backoff, settings.backoffMax),
    backoffMax:
      origins.backoffMax || !origins.backoff ? settings.backoffMax : Math.max(settings.backoff, settings.backoffMax),
  };
}

export function findContradictions({ settings, origins }: Resolved, findings: Findings): void {
  const whereIs = (key: OptionKey): string => origins[key] ?? `the default ${flagOf(key)}`;
  const shown = (key: OptionKey): string => optionOf(key).type.print(settings[key]);
  const contradiction = (key: OptionKey, other: OptionKey, fix: string): void => {
    findings.problemOnce(whereIs(key), `${shown(key)} contradicts ${whereIs(other)}, which is ${shown(other)}. ${fix}`);
  };

  if (settings.backoff > settings.backoffMax) contradiction('backoff', 'backoffMax', 'Raise the maximum');
  if (settings.restartOn.some((signal) => settings.stopOn.includes(signal))) {
    contradiction('restartOn', 'stopOn', 'A signal cannot mean both: take it out of one list');
  }
  for (const key of ['stopOn', 'restartOn'] as const) {
    if (origins[key] && settings.rewrite.some(({ from, to }) => to === 0 && settings[key].includes(from))) {
      contradiction('rewrite', key, 'A dropped signal means nothing: take it out of one list');
    }
  }
  const lastTargets = new Map(settings.rewrite.map(({ from, to }) => [from, to]));
  const twice = settings.rewrite.find(({ from, to }) => lastTargets.get(from) !== to);
  if (twice) findings.problemOnce(whereIs('rewrite'), `${signalName(twice.from)} is rewritten in two ways. Keep one`);
}

/** Warns of a setting that no program that it reaches can use. */
export function findUnusedSettings(users: readonly Resolved[], findings: Findings): void {
  for (const [key, needed] of [
    ['heartbeatTimeout', 'heartbeatFile'],
    ['healthInterval', 'healthCmd'],
    ['waitTimeout', 'waitFor'],
  ] as const) {
    const isUsedBy = ({ settings }: Resolved): boolean => optionOf(needed).type.print(settings[needed]) !== 'none';
    for (const { settings, origins } of users) {
      const where = origins[key];
      if (!where || settings[key] === null || users.some((each) => each.origins[key] === where && isUsedBy(each)))
        continue;
      findings.warning(where, `has no effect without ${flagOf(needed)}. Set that too`);
    }
  }
}
