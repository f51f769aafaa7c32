// HTTP basic authentication, in constant time.
import type * as Crypto from 'node:crypto';
import type { Credentials } from '../../config/plan/supervisord/plan.ts';

const HASHED = '{SHA}';

/** Without a username, anybody who can connect is let in. */
export function isLetIn({ username, password }: Credentials, authorization: string | undefined): boolean {
  if (!username) return true;
  const { createHash, timingSafeEqual } = require('node:crypto') as typeof Crypto;
  // Digests all have one length, so the time tells nothing of a secret's length either.
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  const isSame = (one: string, other: string): boolean => timingSafeEqual(digest(one), digest(other));
  const credentials = Buffer.from(/^Basic +(\S+)$/i.exec(authorization ?? '')?.[1] ?? '', 'base64').toString();
  const [, user, given = ''] = /^([^:]*):(.*)$/s.exec(credentials) ?? [];
  const stored = password ?? '';
  const offered = stored.startsWith(HASHED) ? HASHED + createHash('sha1').update(given).digest('hex') : given;
  const matches = [isSame(user ?? '', username), isSame(offered, stored)];
  return matches.every(Boolean);
}
