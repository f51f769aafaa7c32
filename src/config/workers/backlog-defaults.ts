// Gives a range the queues, Redis and concurrency of its own worker. It takes only what is certain.
import { flagOf, optionOf } from '../options/names.ts';
import type { OptionKey, Settings } from '../options/options.ts';
import { hasRange } from '../options/reconcile.ts';
import type { Resolved } from '../options/resolve.ts';
import { Findings } from '../values/raw-setting.ts';
import { attempt, Uncertain } from './app.ts';
import type { Recognised } from './recognise.ts';

/** Reads what was found as the option would read it. */
function valueFor<Key extends OptionKey>(key: Key, text: string, what: string): Settings[Key] {
  const findings = new Findings();
  const value = optionOf(key).type.read({ where: '', text }, findings);
  if (value === undefined || findings.warnings.length > 0) throw new Uncertain(`${what} not fit ${flagOf(key)}`);
  return value as Settings[Key];
}

/** In the form of --backlog-url. */
export function redisOf({ row, app }: Recognised): string {
  if (!row.redis) throw new Uncertain('it has no Redis');
  return valueFor('backlogUrl', row.redis(app), 'the address that it is given does');
}

function backlogOf({ row, app }: Recognised): Settings['backlog'] {
  if (app.path === '') throw new Uncertain('runagain cannot see its command');
  if (!row.queues) throw new Uncertain('its command does not name them');
  const queues = row.queues(app);
  if (queues.some((queue) => queue.includes('$'))) throw new Uncertain('the name of one holds a variable');
  return valueFor('backlog', `${row.backlogKind}:${queues.join(',')}`, 'their names do');
}

function concurrencyOf({ row, app }: Recognised): number | undefined {
  if (!row.concurrency || app.path === '') return undefined;
  return valueFor('backlogPerInstance', row.concurrency(app), 'the number that it is given does');
}

/** A range that has no source is refused unless all is certain. Beside a --backlog, what is not certain is left out. */
export function backlogDefaults(
  worker: Recognised,
  { settings, origins }: Resolved,
  findings: Findings,
): Partial<Settings> {
  const { row, app } = worker;
  const needsSource = hasRange(settings) && settings.backlog === null && settings.backlogCmd === null;
  if (!row.backlogKind || !(needsSource || (row.queues && settings.backlog?.kind === row.backlogKind))) return {};
  const defaults: Record<string, unknown> = {};
  const take = (key: OptionKey, find: () => unknown, what: string, fix: string): boolean => {
    const value = origins[key] && settings[key] !== null ? undefined : attempt(find);
    if (value instanceof Uncertain) {
      const message = `the range cannot tell ${what}, since ${value.message}. Add ${fix}`;
      if (needsSource) findings.problemOnce(origins.instances ?? '', message);
      return !needsSource;
    }
    if (value !== undefined) defaults[key] = value;
    return true;
  };
  const source = `--backlog ${row.backlogKind}:QUEUE if they are on Redis, or else --backlog-cmd CMD`;
  if (!take('backlog', () => backlogOf(worker), `the queues of ${row.title}`, source)) return {};
  take('backlogUrl', () => redisOf(worker), `the Redis of ${row.title}`, '--backlog-url URL, or --backlog-cmd CMD');
  // The prefixes are no setting, since there may be several.
  take('backlogPrefix', () => void row.keyPrefixes?.(app), `the prefix of its keys`, '--backlog-prefix TEXT');
  if (hasRange(settings))
    take(
      'backlogPerInstance',
      () => concurrencyOf(worker),
      `how many jobs ${row.title} does at once`,
      '--backlog-per-instance N',
    );
  return defaults;
}
