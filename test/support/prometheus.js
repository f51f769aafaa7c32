import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { parse } from 'yaml';
import { ROOT } from '../../scripts/root.js';

export const EXAMPLES = join(ROOT, 'examples/prometheus');

export const load = (name) => parse(readFileSync(join(EXAMPLES, name), 'utf8'));

export const rulesOf = (name) => load(name).groups.flatMap(({ rules }) => rules);

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}
