// A BullMQ worker that finishes its job on SIGTERM and keeps a heartbeat:
//
//   npm ci && node send.js 1 2 3
//   runagain --max-memory 250Mi --heartbeat-file /tmp/heartbeat -- node worker.js
//
// Variables: REDIS_HOST (a host name or a Unix socket's path), REDIS_PORT, HEARTBEAT_FILE, LOCK_MS.
import { writeFileSync } from 'node:fs';
import { Worker } from 'bullmq';
import { connect } from './connection.js';
import { perform } from './job.js';

const { HEARTBEAT_FILE = '/tmp/heartbeat', LOCK_MS = 30_000, RUNAGAIN_INSTANCE } = process.env;
// In a pool, each instance needs a heartbeat file of its own.
const heartbeatFile = RUNAGAIN_INSTANCE ? `${HEARTBEAT_FILE}-${RUNAGAIN_INSTANCE}` : HEARTBEAT_FILE;

const beat = () => writeFileSync(heartbeatFile, String(Date.now()));
let busy = false;
// A timer that beat during a job too would hide a job that awaits for ever.
setInterval(() => busy || beat(), 1000);

async function performWatched(job) {
  beat();
  busy = true;
  try {
    await perform(job);
  } finally {
    busy = false;
  }
}

const worker = new Worker('jobs', performWatched, {
  connection: connect(),
  // These two decide how soon the job of a killed worker is handed out again.
  lockDuration: Number(LOCK_MS),
  stalledInterval: Number(LOCK_MS),
});
worker.on('error', (error) => console.error(error));

// BullMQ leaves signals to the application. Without this, SIGTERM would end the process in the middle of a job.
process.on('SIGTERM', async () => {
  console.log('closing');
  await worker.close();
  process.exit(0);
});
