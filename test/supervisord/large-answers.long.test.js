import { once } from 'node:events';
import { connect } from 'node:net';
import { expect } from 'vitest';
import { test } from '../support/product.js';
import { statusField } from '../support/reader.js';
import { callOf, idle, Pair, test as sideBySide } from '../support/supervisord-pair.js';

const SIZE = 4 * 1024 * 1024;
const values = ['web', '<int>0</int>', `<int>${SIZE}</int>`].map((value) => `<param><value>${value}</value></param>`);
const READ = callOf('supervisor.readProcessStdoutLog', values.join(''));

function serveLog(pair, text) {
  pair.write('web.log', Buffer.alloc(SIZE, text));
  return pair.start(idle('web', 'stdout_logfile=%(here)s/web.log'));
}

// Escaping makes the second five times as long, and the third takes two bytes a character as a string.
// Each client is waited for in turn, so those two have fewer, whose answers together are still far past the bound.
for (const [count, text] of [
  [60, 'a line\n'],
  [16, '&'],
  [16, 'plain text and \u20ac'],
]) {
  sideBySide(
    `${count} clients that do not read 4 MiB of ${JSON.stringify(text)} share one bound, and the next is served`,
    async (pair) => {
      await serveLog(pair, text);
      const before = statusField(pair.pid, 'VmHWM');
      const stalled = Array.from({ length: count }, () => connect(pair.path('sock')).on('error', () => {}));
      for (const client of stalled)
        client.write(`POST /RPC2 HTTP/1.1\r\nContent-Length: ${READ.length}\r\n\r\n${READ}`);
      await Promise.all(stalled.map((client) => once(client, 'readable')));
      expect((await pair.request(READ)).text.length).toBeGreaterThan(SIZE * 0.8);
      expect(statusField(pair.pid, 'VmHWM') - before).toBeLessThan(40 * 1024);
    },
  );
}

test('30 clients that do read all get the whole of it', async (context) => {
  const pair = new Pair(context);
  await serveLog(pair, 'a');
  const answers = await Promise.all(Array.from({ length: 30 }, () => pair.request(READ)));
  expect(answers.map(({ text }) => /<string>(a*)</.exec(text)?.[1].length)).toEqual(Array(30).fill(SIZE));
});
