// How to run list-worker.pl, and read what it did. The benchmark uses it too.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../scripts/root.js';

export const listWorker = (socket, queue) => ['perl', join(ROOT, 'test/support/list-worker.pl'), socket, queue];

/** The value of --backlog that counts a queue, and the jobs that up to `most` instances have in hand. */
export const listBacklog = (queue, most) =>
  `list:${[queue, ...Array.from({ length: most }, (_, instance) => `${queue}:${instance}`)].join(',')}`;

/** The value of --busy-file. */
export const listBusyFile = (queue) => `busy-${queue}-$(RUNAGAIN_INSTANCE)`;

export function eventsIn(directory, wanted) {
  const file = join(directory, 'events');
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
  return lines
    .map((line) => line.split(' '))
    .filter(([step]) => step === wanted)
    .map(([, id, pid, at]) => ({ id, pid, at: Number(at) }));
}
