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

/** Another class of worker may do its jobs in its own process. */
export function forksForEachJob({ path, arguments: given, variable }: App): boolean {
  const workerClass = valueOf(given, '-w', '--worker-class') ?? variable('RQ_WORKER_CLASS') ?? 'rq.Worker';
  return path !== '' && /^rq\.(worker\.)?Worker$/.test(workerClass);
}
