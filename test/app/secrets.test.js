// Secrets in what a failed run has printed.
import { expect } from 'vitest';
import { IDLE, run, scratch, start, test } from '../support/product.js';

const CRASH = 'echo "Error: no postgres://app:s3cr3t@db with $API_TOKEN" >&2; exit 3';
const [PRINTED, SHOWN] = ['no postgres://app:s3cr3t@db with tok-123456', 'no postgres://app:***@db with ***'];
const env = { API_TOKEN: 'tok-123456' };

test('the termination message hides secrets and keeps the rest, and the output and the kept log are whole', async () => {
  const script = `echo "mine: $API_TOKEN" >message; ${CRASH}`;
  const [text, json] = await Promise.all(
    ['text', 'json'].map((format) => run(`--once --state-dir state --termination-format ${format}`, script, { env })),
  );
  expect(text.message).toContain(`From the command:\nmine: ***\nLast output:\nError: ${SHOWN}\n`);
  expect(JSON.parse(json.message)).toMatchObject({ commandMessage: 'mine: ***', output: `Error: ${SHOWN}` });
  expect([text.stderr, text.read('state/runagain.1.log')]).toEqual(Array(2).fill(expect.stringContaining(PRINTED)));
});

test("status and a command's reply hide the secrets of environment and of an env file, even after it has changed", async () => {
  const script = `[ $RUNAGAIN_RUN = 1 ] && { ${IDLE}; }; echo API_TOKEN=rotated >.env; echo "Error: $OWN_KEY $API_TOKEN" >&2; exit 3`;
  const program = { command: ['sh', '-c', script], envFile: '.env', environment: { OWN_KEY: 'own-123456' } };
  const file = JSON.stringify({ backoff: '1h', readyAfter: '500ms', programs: { a: program } });
  const pool = start('--config c.json', [], { dir: scratch({ 'c.json': file, '.env': 'API_TOKEN=first-value' }) });
  await pool.printed('ready');
  pool.write('.env', 'API_TOKEN=second-value');
  const [restart, status] = [await pool.exec('restart'), await pool.exec('status')];
  expect([restart.stderr, status.stdout]).toEqual(Array(2).fill(expect.stringContaining('Error: *** ***')));
  expect(pool.stderr).toContain('Error: own-123456 second-value');
});
