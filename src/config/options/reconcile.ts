// What can only be judged with all the settings in view.
import type { Findings } from '../values/raw-setting.ts';
import { flagOf, optionOf } from './names.ts';
import type { OptionKey, Settings } from './options.ts';
import type { Resolved } from './resolve.ts';
import { signalName } from '../values/signals.ts';

export interface Circumstances {
  readonly bareShellOnTerminal: boolean;
  readonly logsToTerminal: boolean;
  readonly printsToTerminal: boolean;
}

/** Defaults give way to the circumstances, and to settings that they would otherwise contradict. */
export function adaptDefaults({ settings, origins }: Resolved, circumstances: Circumstances): Settings {
  return {
    ...settings,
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

/** What the top of a file may leave for its programs to settle. */
export function findProgramContradictions({ settings, origins }: Resolved, findings: Findings): void {
  const { instances, backlog, backlogCmd, schedule } = settings;
  if (backlog && backlogCmd !== null) {
    const fix = 'Keep one, or set the other to none';
    findings.problemOnce(
      origins.backlogCmd ?? '',
      `a backlog has one source, and ${origins.backlog} gives another. ${fix}`,
    );
  }
  if (typeof instances !== 'object' || instances === null) return;
  const range = `${instances.min}-${instances.max}`;
  if (schedule) {
    const why = `a schedule cannot go with the range of instances ${range}, from ${origins.instances}`;
    findings.problemOnce(origins.schedule ?? '', `${why}. Give a fixed number, or remove the schedule`);
  } else if (settings.restart === 'never') {
    const why = `never cannot go with the range of instances ${range}, which starts a run whenever there are jobs`;
    findings.problemOnce(origins.restart ?? '', `${why}. Give a fixed number, or use --once to run one copy once`);
  } else if (settings.maxRuns !== null) {
    const why = `an instance that has finished would leave the jobs of the range ${range} undone`;
    findings.problemOnce(origins.maxRuns ?? '', `${why}. Give a fixed number of instances, or set it to none`);
  } else if (!backlog && backlogCmd === null) {
    const fix = 'Add --backlog KIND:QUEUE or --backlog-cmd CMD, or give one number';
    findings.problemOnce(origins.instances ?? '', `the range ${range} has no backlog to follow. ${fix}`);
  }
}

const hasBacklog = ({ backlog, backlogCmd }: Settings): boolean => backlog !== null || backlogCmd !== null;
export const hasRange = ({ instances }: Settings): boolean => typeof instances === 'object' && instances !== null;

/** Each of these means nothing without another setting. */
const NEEDS: readonly (readonly [OptionKey, string, (settings: Settings) => boolean])[] = [
  ['heartbeatTimeout', '--heartbeat-file', ({ heartbeatFile }) => heartbeatFile !== null],
  ['healthInterval', '--health-cmd', ({ healthCmd }) => healthCmd !== null],
  ['waitTimeout', '--wait-for', ({ waitFor }) => waitFor.length > 0],
  ['readyTimeout', '--ready-cmd', ({ readyCmd }) => readyCmd !== null],
  ['backlogUrl', '--backlog', ({ backlog }) => backlog !== null],
  ['backlogPrefix', '--backlog', ({ backlog }) => backlog !== null],
  ['backlogInterval', '--backlog or --backlog-cmd', hasBacklog],
  ['backlogPerInstance', '--backlog or --backlog-cmd', hasBacklog],
  ['scaleDownAfter', '--instances MIN-MAX', hasRange],
];

/** Warns of a setting that no program that it reaches can use. */
export function findUnusedSettings(users: readonly Resolved[], findings: Findings): void {
  for (const [key, needed, isUsed] of NEEDS) {
    for (const { settings, origins } of users) {
      const where = origins[key];
      if (!where || settings[key] === null) continue;
      if (users.some((each) => each.origins[key] === where && isUsed(each.settings))) continue;
      findings.warning(where, `has no effect without ${needed}. Set that too`);
    }
  }
}
