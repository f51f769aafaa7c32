// Runs a script on one connection, in the cheapest way that the server and its user allow.
import { causeOf } from '../system/errors.ts';
import type { Connection } from './connection.ts';

export type Evaluate = (keys: readonly string[], words: readonly (string | number)[]) => Promise<unknown>;

// This spares us node:crypto, and shows which command works. It also has few enough words for a server that wants a
// password to say so: such a server hangs up on a longer command.
const DIGEST_SCRIPT = 'return redis.sha1hex(ARGV[1])';

const isRefusal = (error: unknown): boolean =>
  /^NOPERM|unknown command|not (available|supported)/i.test(causeOf(error));

/** A read-only user may run only EVAL_RO, which Redis 6 lacks. Sending the digest saves a few kB for each reading. */
export async function prepare(connection: Connection, lua: string): Promise<Evaluate> {
  let suffix = '_RO';
  const askDigest = (): Promise<unknown> => connection.call(`EVAL${suffix}`, [DIGEST_SCRIPT, 0, lua]);
  const digest = await askDigest().catch((error: unknown) => {
    if (!isRefusal(error)) throw error;
    suffix = '';
    return askDigest();
  });
  let sendsDigest = true;
  return async (keys, words) => {
    const rest = [keys.length, ...keys, ...words];
    try {
      if (sendsDigest) return await connection.call(`EVALSHA${suffix}`, [String(digest), ...rest]);
    } catch (error) {
      sendsDigest = causeOf(error).startsWith('NOSCRIPT');
      if (!sendsDigest && !isRefusal(error)) throw error;
    }
    return connection.call(`EVAL${suffix}`, [lua, ...rest]);
  };
}
