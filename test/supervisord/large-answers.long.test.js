import { once } from 'node:events';
import { connect } from 'node:net';
import { expect } from 'vitest';
import { test } from '../support/product.js';
import { statusField } from '../support/reader.js';
import { callOf, idle, Pair } from '../support/supervisord-pair.js';

const SIZE = 4 * 1024 * 1024;
const values = ['web', '<int>0</int>', `<int>${SIZE}</int>`].map((value) => `<param><value>${value}</value></param>`);
const READ = callOf('supervisor.readProcessStdoutLog', values.join(''));

async function withLog(context, text) {
  const pair = new Pair(context, { files: { 'web.log': Buffer.alloc(SIZE, text) } });
  await pair.start(idle('web', 'stdout_logfile=%(here)s/web.log'));
  return pair;
}

// Escaping makes the second five times as long, and the third takes two bytes a character as a string.
for (const text of ['a line\n', '&', 'plain text and \u20ac']) {
  test(`60 clients that do not read 4 MiB of ${JSON.stringify(text)} share one bound, and the next is served`, async (context) => {
    const pair = await withLog(context, text);
    const before = statusField(pair.pid, 'VmHWM');
    const stalled = Array.from({ length: 60 }, () => connect(pair.path('sock')).on('error', () => {}));
    for (const client of stalled) client.write(`POST /RPC2 HTTP/1.1\r\nContent-Length: ${READ.length}\r\n\r\n${READ}`);
    await Promise.all(stalled.map((client) => once(client, 'readable')));
    expect((await pair.request(READ)).text.length).toBeGreaterThan(SIZE * 0.8);
    expect(statusField(pair.pid, 'VmHWM') - before).toBeLessThan(40 * 1024);
  });
}

test('30 clients that do read all get the whole of it', async (context) => {
  const pair = await withLog(context, 'a');
  const answers = await Promise.all(Array.from({ length: 30 }, () => pair.request(READ)));
  expect(answers.map(({ text }) => /<string>(a*)</.exec(text)?.[1].length)).toEqual(Array(30).fill(SIZE));
});
