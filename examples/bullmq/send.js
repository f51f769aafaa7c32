// Queues its arguments as jobs: node send.js 1 2 3:wait
import { Queue } from 'bullmq';
import { connect } from './connection.js';

const connection = connect();
const queue = new Queue('jobs', { connection });
for (const job of process.argv.slice(2)) {
  const [id, kind = 'plain'] = job.split(':');
  await queue.add(kind, { id });
}
await queue.close();
await connection.quit();
