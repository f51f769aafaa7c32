// A job is its id. To try things out, "ID:wait" lasts until something is pushed to the list "go", "ID:leak" keeps
// 300 MiB, and "ID:hang" never ends the first time. Each finished id is appended to the list "done".
import { connect } from './connection.js';

const redis = connect();
const leaked = [];

export async function perform({ name, data: { id } }) {
  console.log(`run ${process.env.RUNAGAIN_RUN} took job ${id}`);
  if (name === 'wait') await redis.blpop('go', 0);
  if (name === 'leak') leaked.push(Buffer.alloc(300 * 2 ** 20, 1));
  if (name === 'hang' && (await redis.sadd('hung', id))) await new Promise(() => {});
  await redis.rpush('done', id);
}
