// A BullMQ worker that closes as BullMQ's guide says. With arguments, it sends jobs, which ../../cell.js describes.
import { appendFileSync, existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';

// Unlike import, this looks in NODE_PATH.
const { Queue, Worker } = createRequire(import.meta.url)('bullmq');

const connection = { host: '127.0.0.1', port: 6379 };
const note = (line) => appendFileSync('jobs', `${line}\n`);

function work() {
  const worker = new Worker('jobs', perform, { connection });
  const close = () => void worker.close().then(() => process.exit(0));

  async function perform({ data: [id, kind] }) {
    note(`took ${id}`);
    if (kind === 'wait') while (!existsSync('go')) await sleep(10);
    // BullMQ has no time limit for a job, so a job sets its own.
    if (kind === 'slow') await sleep(60_000, null, { signal: AbortSignal.timeout(1000) });
    if (kind === 'last') close();
    note(`done ${id}`);
  }

  worker.on('error', (error) => console.error(error.message));
  process.on('SIGINT', close).on('SIGTERM', close);
}

async function send(jobs) {
  const queue = new Queue('jobs', { connection });
  for (const job of jobs) await queue.add('job', job.split(':'));
  await queue.close();
}

if (process.argv.length > 2) await send(process.argv.slice(2));
else work();
