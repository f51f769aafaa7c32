// A Celery worker's queues, broker and processes. What its command does not say may be set anywhere in the app's code.
import { type App, Uncertain } from './app.ts';
import { valueOf } from './arguments.ts';

const listIn = (text: string | undefined): readonly string[] => text?.split(',').map((name) => name.trim()) ?? [];

export function queues({ arguments: given }: App): readonly string[] {
  const named = listIn(valueOf(given, '-Q', '--queues'));
  if (named.length === 0) throw new Uncertain('its command has no -Q, such as "-Q celery" for the default queue');
  const excluded = listIn(valueOf(given, '-X', '--exclude-queues'));
  return named.filter((name) => !excluded.includes(name));
}

export function concurrency({ arguments: given }: App): string {
  if (valueOf(given, '-P', '--pool') === 'solo') return '1';
  const count = listIn(valueOf(given, '--autoscale'))[0] ?? valueOf(given, '-c', '--concurrency');
  if (count === undefined) throw new Uncertain('its command has no -c');
  return count;
}

export function redis({ arguments: given, variable }: App): string {
  const broker =
    variable('CELERY_BROKER_READ_URL') || valueOf(given, '-b', '--broker') || variable('CELERY_BROKER_URL');
  if (!broker) throw new Uncertain('its command has no -b, and CELERY_BROKER_URL is not set');
  if (!/^(redis|valkey)/.test(broker) || broker.includes(';')) throw new Uncertain('its broker is not one Redis');
  return broker.replace(/^\w+\+socket:/, 'unix:').replace(/(?<=[?&])virtual_host=/, 'db=');
}
