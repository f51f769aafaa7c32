// A Sidekiq process's queues, Redis and threads. Its flags beat its file, which beats the variables.
import type * as Yaml from 'yaml';
import { type App, attempt, joinPath, Uncertain } from './app.ts';
import { valueOf, valuesOf } from './arguments.ts';

// Stands for what Ruby would have computed.
const COMPUTED = '__ERB__';
// Sidekiq 6 has 10. Too low a guess only starts more instances than are needed.
const USUAL_THREADS = '5';
const USUAL_TIMEOUT_SECONDS = 25;

type Keys = Readonly<Record<string, unknown>>;

/** A key may be written as a string or as a symbol. */
function keysOf(map: unknown): Keys {
  const entries = typeof map === 'object' && map !== null ? Object.entries(map) : [];
  return Object.fromEntries(entries.map(([key, value]) => [key.replace(/^:/, ''), value]));
}

function fileOf({ arguments: given, readText }: App): { readonly path: string; readonly text: string } | undefined {
  const named = valueOf(given, '-C', '--config');
  const required = valueOf(given, '-r', '--require') ?? '.';
  const directory = joinPath(required.endsWith('.rb') ? '.' : required, 'config');
  for (const path of named ? [named] : [`${directory}/sidekiq.yml`, `${directory}/sidekiq.yml.erb`]) {
    const text = readText(path);
    if (text !== null) return { path, text };
  }
  if (named) throw new Uncertain(`${named} cannot be read`);
  return undefined;
}

function parse(path: string, text: string): unknown {
  const plain = text.replace(/<%#.*?%>/gs, '').replace(/<%=.*?%>/gs, COMPUTED);
  if (plain.includes('<%')) throw new Uncertain(`${path} holds Ruby code`);
  try {
    return (require('yaml') as typeof Yaml).parse(plain, { merge: true, uniqueKeys: false, logLevel: 'error' });
  } catch {
    throw new Uncertain(`${path} cannot be read as YAML`);
  }
}

/** The value of a key in sidekiq.yml, where the section of the app's environment beats the top. */
function setting(app: App, key: string): unknown {
  const file = fileOf(app);
  if (!file) return undefined;
  const { arguments: given, variable } = app;
  const environment =
    valueOf(given, '-e', '--environment') ?? variable('APP_ENV') ?? variable('RAILS_ENV') ?? variable('RACK_ENV');
  const top = keysOf(parse(file.path, file.text));
  const all = { ...top, ...keysOf(top[environment ?? 'development']) };
  if (all.capsules) throw new Uncertain(`${file.path} has capsules`);
  if (JSON.stringify(all[key] ?? '').includes(COMPUTED))
    throw new Uncertain(`${file.path} computes its ${key} in Ruby`);
  return all[key];
}

export function queues(app: App): readonly string[] {
  const flags = valuesOf(app.arguments, '-q', '--queue');
  const entries: unknown[] = flags.length > 0 ? [...flags] : [setting(app, 'queues') ?? 'default'].flat();
  // A weight follows the name, in a pair or after a comma.
  return entries.map((entry) => String(entry).replace(/^:|,.*/gs, ''));
}

export function concurrency(app: App): string {
  const threads = valueOf(app.arguments, '-c', '--concurrency') ?? setting(app, 'concurrency');
  if (typeof threads === 'string' || typeof threads === 'number') return String(threads);
  return app.variable('RAILS_MAX_THREADS') || USUAL_THREADS;
}

/** How long a job may go on after the stop signal. */
export function timeoutMs(app: App): number {
  const seconds = Number(valueOf(app.arguments, '-t', '--timeout') ?? attempt(() => setting(app, 'timeout')));
  return (seconds > 0 ? seconds : USUAL_TIMEOUT_SECONDS) * 1000;
}

export function redis({ variable }: App): string {
  return variable(variable('REDIS_PROVIDER') ?? 'REDIS_URL') || variable('REDIS_URL') || 'redis://localhost:6379';
}
