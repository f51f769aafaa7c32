// Plays a queue consumer: it does three jobs and exits 0, until its database goes away in the fourth run.
import { setTimeout as sleep } from 'node:timers/promises';

const JOBS_PER_RUN = 3;
const run = Number(process.env.RUNAGAIN_RUN ?? 1);

if (run > 3) {
  console.error('Fatal: cannot reach the database: Connection refused');
  process.exit(69);
}

let stopping = false;
for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => (stopping = true));
for (let job = (run - 1) * JOBS_PER_RUN + 1; job <= run * JOBS_PER_RUN; job++) {
  await sleep(150);
  console.log(`job ${job} done`);
  if (stopping) break;
}
