import { expect } from 'vitest';
import { IDLE, scratch, shell, start, test } from '../support/product.js';

test("beside a supervisor, other tools' words are answered with the subcommand that was meant", async () => {
  const worker = start('', IDLE, { env: { RUNAGAIN_BEFORE_RUN: 'echo >>hooks' } });
  await worker.printed('ready');
  const cases = [
    ['reread', 127, 'runagain reload --dry-run.'],
    ['update', 127, 'runagain reload.'],
    ['tail -f main', 125, 'runagain logs '],
    ['kill HUP main', 125, 'runagain signal '],
    ['kill HUP 77', 125, 'runagain signal '],
  ];
  for (const [words, code, meant] of cases) {
    const answer = await worker.exec(...words.split(' '));
    expect([answer.code, answer.stderr.split('\n')]).toEqual([code, [expect.stringContaining(meant), '']]);
  }
  expect(worker.read('hooks')).toBe('\n');
});

test('a tail that has a file still runs, and gets the line only beside a supervisor', async () => {
  const options = { dir: scratch({ notes: 'text\n' }), env: { RUNAGAIN_MAX_RUNS: '1' } };
  const alone = await shell('$R tail notes; exit', options);
  expect([alone.stdout, alone.stderr.includes('subcommand')]).toEqual(['text\n', false]);
  const worker = start('', IDLE, options);
  await worker.printed('ready');
  const beside = await worker.exec('tail', 'notes');
  expect([beside.code, beside.stdout, beside.stderr.includes('runagain logs')]).toEqual([0, 'text\n', true]);
});
