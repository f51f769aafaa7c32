// What the probes and metrics say of each program in a container that has several.
import { expect } from 'vitest';
import { Container, RUNAGAIN, scratch, test } from '../support/product.js';
import { freePort } from '../support/prometheus.js';

test('each program has a readiness probe of its own, and the times of its last clean run and failure', async () => {
  const port = await freePort();
  const programs = {
    web: { command: 'sleep 1000', readyAfter: '0s' },
    mail: { command: 'sleep 1000', waitFor: ['/no/such/socket'] },
    backup: { command: ['true'], restart: 'never', essential: false },
    report: { command: ['false'], restart: 'never', essential: false },
  };
  const dir = scratch({ 'pool.json': JSON.stringify({ listen: `127.0.0.1:${port}`, programs }) });
  const began = Date.now() / 1000;
  const pool = new Container([RUNAGAIN, '--config', 'pool.json'], { dir });
  await Promise.all([pool.logged('run.ended', 2), pool.logged('wait.started')]);
  const get = async (path) => {
    const response = await fetch(`http://127.0.0.1:${port}/${path}`);
    return `${response.status} ${await response.text()}`;
  };
  await pool.until(async () => (await get('readyz/web')) === '200 ok\n');
  expect(await Promise.all(['readyz', 'readyz/web%3A0', 'readyz/mail', 'readyz/wbe', 'readyz/%'].map(get))).toEqual([
    expect.stringMatching(/^503 /),
    '200 ok\n',
    '503 not ready: mail:0 waits for /no/such/socket\n',
    expect.stringMatching(/^404 .*There are web, mail/),
    expect.stringMatching(/^404 /),
  ]);

  const metrics = await get('metrics');
  const hasTime = (what) => (program) =>
    Number(
      new RegExp(`^runagain_program_last_${what}_timestamp_seconds{program="${program}"} (.+)`, 'm').exec(metrics)[1],
    ) > began;
  expect(Object.keys(programs).filter(hasTime('clean_run'))).toEqual(['backup']);
  expect(Object.keys(programs).filter(hasTime('failure'))).toEqual(['report']);
});
