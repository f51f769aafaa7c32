// Decides what runs once, and takes from it the settings that were meant for an image's workers.
import { flagOf } from '../options/names.ts';
import type { OptionKey } from '../options/options.ts';
import { type Resolved, withDefaultsFor } from '../options/resolve.ts';
import type { Lookup } from '../plan/run-variables.ts';
import type { Findings } from '../values/raw-setting.ts';
import { oneOffKindOf } from './commands.ts';

/** Whether a setting was given for this very command or program, and not inherited. */
export type IsOwn = (key: OptionKey) => boolean;

/** These cannot go with one run of one copy. */
const REPEATING: readonly OptionKey[] = [
  'instances',
  'overlap',
  'minReady',
  'maxInstances',
  'backlog',
  'backlogCmd',
  'backlogUrl',
  'backlogPrefix',
  'backlogInterval',
  'backlogPerInstance',
  'scaleDownAfter',
  'schedule',
  'maxRuns',
];

/** These would cut a run short that is no worker's, or take a port that the workers have. */
const FOR_WORKERS: readonly OptionKey[] = [
  'maxLifetime',
  'maxMemory',
  'restartOn',
  'heartbeatFile',
  'heartbeatTimeout',
  'silenceTimeout',
  'healthCmd',
  'healthInterval',
  'readyCmd',
  'readyTimeout',
  'busyFile',
  'listen',
];

/** These would keep the run's exit code from being runagain's. */
const ABOUT_THE_RESULT: readonly OptionKey[] = ['hold', 'rules', 'cleanExitCodes', 'stopExitCode'];

/** Stands where a setting's source is shown. */
const ONE_OFF = 'one-off';

function once(given: Resolved, dropped: readonly OptionKey[], isOwn: IsOwn): Resolved {
  const rest = withDefaultsFor(dropped, given);
  // The workers' directory may be locked or paused, and the one-off would replace the success that it remembers.
  const isTheWorkers =
    typeof rest.settings.stateDir === 'string' && !isOwn('stateDir') && rest.settings.hold === 'never';
  const { settings, origins, templates } = withDefaultsFor(isTheWorkers ? ['stateDir'] : [], rest);
  return {
    settings: { ...settings, once: true, restart: 'never' },
    origins: { once: ONE_OFF, ...origins, restart: origins.once ?? ONE_OFF },
    templates,
  };
}

/** Carries out `once`, unless it is inherited and the program's own settings say otherwise. */
export function withOnce(given: Resolved, isOwn: IsOwn, findings: Findings): Resolved {
  const { settings, origins } = given;
  if (!settings.once) return given;
  if (!isOwn('once') && (isOwn('restart') || isOwn('schedule') || isOwn('instances'))) {
    return { ...given, settings: { ...settings, once: false } };
  }
  for (const key of [...REPEATING, ...(settings.restart === 'never' ? [] : ['restart' as const])].filter(isOwn)) {
    findings.warning(origins[key] ?? flagOf(key), `has no effect with ${origins.once}. Remove one of them`);
  }
  return once(given, [...REPEATING, ...[...FOR_WORKERS, ...ABOUT_THE_RESULT].filter((key) => !isOwn(key))], isOwn);
}

/** What tells whether a command from the command line is a one-off. */
export interface Occasion {
  readonly command: readonly string[];
  readonly replacesPrograms: boolean;
  readonly bareShellOnTerminal: boolean;
  readonly variable: Lookup;
}

/** The user has said whether the command is to run again, so nothing is concluded from what it is. */
export function isRepetitionChosen({ settings, origins }: Resolved, hasRestartFlag: boolean): boolean {
  return (
    origins.once !== undefined || hasRestartFlag || settings.schedule !== null || settings.restart === 'on-failure'
  );
}

/** Why the command runs once without being told to. The text goes on from "because". */
export function oneOffReason(occasion: Occasion): string | null {
  const { command, replacesPrograms, bareShellOnTerminal, variable } = occasion;
  if (bareShellOnTerminal) return 'it is a prompt on a terminal';
  if (variable('RELEASE_COMMAND') === '1') return 'RELEASE_COMMAND says that it is a release command';
  if (variable('DYNO')?.match(/^release\.\d+$/)) return 'DYNO says that it is a release command';
  const kind = oneOffKindOf(command);
  if (kind !== null)
    return kind === 'console' ? "it is a framework's console" : "it is a framework's migration or seeder";
  return replacesPrograms ? "it takes the place of the file's programs" : null;
}

/** The flags may be an ENTRYPOINT's, and so the workers'. But `--hold success` before a migration is meant for it. */
export function asOneOff(given: Resolved, isFlag: IsOwn): Resolved {
  return once(given, [...REPEATING, ...FOR_WORKERS, ...ABOUT_THE_RESULT.filter((key) => !isFlag(key))], isFlag);
}

/** A migration among a file's programs is retried until it has succeeded, and takes nothing of its neighbours' pool. */
export function withMigrationDefaults(given: Resolved, command: readonly string[], isOwn: IsOwn): Resolved {
  const { settings, origins } = given;
  const isChosen = isRepetitionChosen(given, isOwn('restart') || origins.restart === flagOf('restart'));
  if (isChosen || settings.restart === 'never' || oneOffKindOf(command) !== 'migration') return given;
  const inherited = [...REPEATING, ...FOR_WORKERS].filter((key) => !isOwn(key));
  const rest = withDefaultsFor(inherited, given);
  return {
    ...rest,
    settings: { ...rest.settings, restart: 'on-failure' },
    origins: { ...rest.origins, restart: 'migration' },
  };
}
