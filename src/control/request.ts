// Reads the line of JSON that a client sends.
import { printDuration } from '../config/values/quantities.ts';
import { SIGRTMAX, signalName } from '../config/values/signals.ts';
import type { CommandName, ControlCommand } from '../core/control.ts';

/** A client does not send a plan: the supervisor reads its own file. */
export type ClientCommand =
  ControlCommand<Exclude<CommandName, 'reload'>> | { readonly name: 'reload'; readonly dryRun: boolean };

type Fields = Readonly<Record<string, unknown>>;

const isTargets = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((each) => typeof each === 'string');
const isTimeout = (value: unknown): value is number | undefined =>
  value === undefined || (typeof value === 'number' && value >= 0 && value < Infinity);
const isSignal = (value: unknown): value is number =>
  Number.isInteger(value) && Number(value) >= 1 && Number(value) <= SIGRTMAX;

const READERS: {
  readonly [Name in CommandName]: (fields: Fields) => (ClientCommand & { readonly name: Name }) | false;
} = {
  restart: ({ targets, together, timeoutMs }) =>
    isTargets(targets) && isTimeout(timeoutMs) && { name: 'restart', targets, together: together === true, timeoutMs },
  pause: ({ targets, timeoutMs }) =>
    isTargets(targets) && isTimeout(timeoutMs) && { name: 'pause', targets, timeoutMs },
  resume: ({ targets, runsNow }) => isTargets(targets) && { name: 'resume', targets, runsNow: runsNow === true },
  scale: ({ program, count, timeoutMs }) =>
    (program === null || typeof program === 'string') &&
    typeof count === 'number' &&
    isTimeout(timeoutMs) && { name: 'scale', program, count, timeoutMs },
  signal: ({ targets, signal }) => isTargets(targets) && isSignal(signal) && { name: 'signal', targets, signal },
  reload: ({ dryRun }) => ({ name: 'reload', dryRun: dryRun === true }),
};

/** Null for anything that is not a command of this release. */
export function parseRequest(line: string): ClientCommand | null {
  let fields: Fields;
  try {
    fields = Object(JSON.parse(line)) as Fields;
  } catch {
    return null;
  }
  const [, read] = Object.entries(READERS).find(([name]) => name === fields.name) ?? [];
  return read?.(fields) || null;
}

/** As it would be typed, after `runagain`. */
export function wordsOf(command: ClientCommand): readonly string[] {
  const timeoutMs = 'timeoutMs' in command ? command.timeoutMs : undefined;
  const timeout = timeoutMs === undefined ? [] : ['--timeout', printDuration(timeoutMs)];
  const targets = 'targets' in command ? command.targets.filter((target) => typeof target === 'string') : [];
  switch (command.name) {
    case 'restart':
      return [command.name, ...(command.together ? ['--together'] : []), ...timeout, ...targets];
    case 'pause':
      return [command.name, ...timeout, ...targets];
    case 'resume':
      return [command.runsNow ? 'start' : command.name, ...targets];
    case 'scale':
      return [command.name, ...timeout, ...(command.program === null ? [] : [command.program]), String(command.count)];
    case 'signal':
      return [command.name, signalName(command.signal), ...targets];
    case 'reload':
      return [command.name, ...(command.dryRun ? ['--dry-run'] : [])];
  }
}
