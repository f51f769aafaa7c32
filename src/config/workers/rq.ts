// An RQ worker's queues and Redis. What its command does not say is in its settings module, if it has one.
import { type App, Uncertain } from './app.ts';
import { valueOf } from './arguments.ts';

function unlessInModule<T>({ arguments: given, variable }: App, usual: T): T {
  if (valueOf(given, '-c', '--config') || variable('RQ_CONFIG')) throw new Uncertain('it has a settings module');
  return usual;
}

export function queues(app: App): readonly string[] {
  const { positionals } = app.arguments;
  return positionals.length > 0 ? positionals : unlessInModule(app, ['default']);
}

export function redis(app: App): string {
  const url = valueOf(app.arguments, '-u', '--url') || app.variable('RQ_REDIS_URL');
  return url || unlessInModule(app, 'redis://localhost:6379');
}
