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
    findings.problem(whereIs(key), `${shown(key)} contradicts ${whereIs(other)}, which is ${shown(other)}. ${fix}`);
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
  const twice = settings.rewrite.find((one) =>
    settings.rewrite.some(({ from, to }) => from === one.from && to !== one.to),
  );
  if (twice) findings.problem(whereIs('rewrite'), `${signalName(twice.from)} is rewritten in two ways. Keep one`);

  for (const [key, needed] of [
    ['heartbeatTimeout', 'heartbeatFile'],
    ['healthInterval', 'healthCmd'],
  ] as const) {
    if (origins[key] && settings[needed] === null) {
      findings.warning(whereIs(key), `has no effect without ${flagOf(needed)}. Set that too`);
    }
  }
}
