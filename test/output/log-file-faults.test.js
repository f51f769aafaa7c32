import { lstatSync, readdirSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { faultsOf, startLogging } from '../support/log-files.js';
import { needsRoot } from '../support/needs.js';
import { awaitFile, readOrEmpty, scratch, test } from '../support/product.js';
import { Reader, sequence, statusField } from '../support/reader.js';

const USERS_DIRECTORY = 'mkdir logs private; echo secret >private/x.log; chmod 700 private; chown nobody logs';
const plant = (target, name) => `ln -s ${target} ${name}; chown -h nobody ${name}`;

for (const [what, planting, path] of [
  ['a link to a file', plant('../private/x.log', 'logs/x.log'), 'logs/x.log'],
  ['a link to a file that is not there', plant('../private/new', 'logs/x.log'), 'logs/x.log'],
  ['a link to a directory', plant('../private', 'logs/app'), 'logs/app/x.log'],
  ["a link behind one of root's", `ln -s logs/x.log ours; ${plant('../private/x.log', 'logs/x.log')}`, 'ours'],
  ['a hard link', 'ln private/x.log logs/x.log', 'logs/x.log'],
]) {
  test(`root does not write through ${what} in another user's directory`, async (context) => {
    needsRoot(context);
    const keys = { user: 'nobody', stdout_logfile: path, stdout_logfile_maxbytes: 4, stdout_logfile_backups: 0 };
    const result = await startLogging({ a: ['echo output', keys] }, { setup: `${USERS_DIRECTORY}; ${planting}` }).ended;
    expect([result.code, result.lines, faultsOf(result)]).toEqual([0, [], [expect.stringContaining('has a link')]]);
    expect([readdirSync(result.path('private')), result.read('private/x.log')]).toEqual([['x.log'], 'secret\n']);
  });
}

test('a directory that is swapped for a link in the middle of a run is not rotated through', async (context) => {
  needsRoot(context);
  const script = `${awaitFile('logs/app/x.log')}; mv logs/app logs/old; ln -s ../private logs/app; seq 100`;
  const keys = { user: 'nobody', stdout_logfile: 'logs/app/x.log', stdout_logfile_maxbytes: 100 };
  const setup = `${USERS_DIRECTORY}; mkdir logs/app; chown nobody logs/app`;
  const result = await startLogging({ a: [script, keys] }, { setup }).ended;
  expect([readdirSync(result.path('private')), result.read('private/x.log')]).toEqual([['x.log'], 'secret\n']);
  expect([result.read('logs/old/x.log'), faultsOf(result).length]).toEqual([sequence(100), 1]);
});

test("root's own links work, and one to /dev/stdout neither doubles a line nor is rotated", async (context) => {
  needsRoot(context);
  const setup = `${USERS_DIRECTORY}; ln -s /dev/stdout logs/access.log; ln -s logs by-link; ln -s ../private/x.log logs/x.log`;
  const keys = { stdout_logfile: 'logs/access.log', stdout_logfile_maxbytes: 2, stderr_logfile: 'by-link/x.log' };
  const result = await startLogging({ a: ['echo out; echo err >&2', keys] }, { setup }).ended;
  expect([result.lines, result.read('private/x.log'), result.warnings]).toEqual([['out'], 'secret\nerr\n', []]);
  expect(lstatSync(result.path('logs/access.log')).isSymbolicLink()).toBe(true);
});

test('a file that cannot be made costs one warning, and is made once it can be', async () => {
  const worker = startLogging(
    {
      a: ['while :; do echo tick; sleep 0.02; done', { stdout_logfile: 'x.log' }],
      b: ['echo b', { stdout_logfile: 'circle' }],
    },
    { setup: 'ln -s circle circle; mkdir x.log' },
  );
  await worker.logged('logfile.failed', 2);
  rmdirSync(worker.path('x.log'));
  await worker.until(() => worker.read('x.log').startsWith('tick\n'));
  expect(faultsOf(worker).sort()).toEqual([
    expect.stringMatching(/circle: .*ELOOP/),
    expect.stringMatching(/cannot open the log file \/.*\/x\.log: .*EISDIR/),
  ]);
});

test('a full volume stops no program and tears no line, and is written to again once it has room', async () => {
  const script = `seq 300000; : >printed; ${awaitFile('go')}; echo again; exec sleep 1000`;
  const setup = 'mkdir small; mount -t tmpfs -o size=64k none small';
  const worker = startLogging({ a: [script, { stdout_logfile: 'small/x.log' }] }, { setup });
  await worker.until(() => worker.has('printed'));
  await worker.logged('logfile.failed');
  await (await worker.enter(['mount', '-o', 'remount,size=8m', worker.path('small')])).ended;
  worker.write('go');
  const path = `/proc/${await worker.pid()}/root${worker.path('small/x.log')}`;
  await worker.until(() => readOrEmpty(path).endsWith('\nagain\n'));
  // A torn line would join the start of one number to another.
  const numbers = readOrEmpty(path).split('\n').slice(0, -2).map(Number);
  const rises = numbers.every((number, at) => number > (numbers[at - 1] ?? 0) && number <= 300_000);
  expect([numbers.length > 10_000, rises]).toEqual([true, true]);
  expect(faultsOf(worker)).toEqual([expect.stringContaining('ENOSPC')]);
});

test('a stalled file stops no program, no file elsewhere and no exit, and takes little memory', async () => {
  const stalled = new Reader();
  const print = (bytes) => `yes 0123456789 | head -c ${bytes}`;
  const flood = `${print(2_200_000)}; ${awaitFile('go')}; ${print(110_000_000)}; : >flooded
    ${awaitFile('end')}; seq 1000 >&2`;
  const keys = { stdout_logfile: stalled.path, stderr_logfile: 'healthy.log' };
  const worker = startLogging({ a: [flood, keys] }, { setup: 'exec >/dev/null' });
  // The first warning loads the logger, at a cost that varies and has nothing to do with the flood.
  await worker.until(() => faultsOf(worker).length > 0);
  await worker.status();
  const pid = await worker.pid();
  const before = statusField(pid, 'RssAnon');
  worker.write('go');
  await worker.until(() => worker.has('flooded'));
  expect(statusField(pid, 'RssAnon') - before).toBeLessThan(8 * 1024);
  worker.write('end');
  const result = await worker.ended;
  expect([result.code, result.read('healthy.log'), faultsOf(result)[0]]).toEqual([
    0,
    sequence(1000),
    expect.stringContaining('stalled'),
  ]);
});

test('a file that is slower than its program loses nothing', async () => {
  const slow = new Reader();
  const worker = startLogging({ a: ['seq 1000000', { stdout_logfile: slow.path }] }, { setup: 'exec >/dev/null' });
  await worker.until(() => slow.take() && slow.text.length > 0);
  expect([(await slow.takeAll()) === sequence(1_000_000), (await worker.ended).warnings]).toEqual([true, []]);
});

test('FIFOs that nobody reads cost a file in their directory nothing', async () => {
  const directory = scratch();
  const fifos = [0, 1, 2, 3, 4];
  const worker = startLogging(
    {
      loud: [
        'head -c 3000000 /dev/zero; echo >>flooded',
        {
          stdout_logfile: `${directory}/f%(process_num)d`,
          numprocs: fifos.length,
          process_name: 'loud%(process_num)d',
        },
      ],
      plain: [`${awaitFile('go')}; seq 1000; exec sleep 1000`, { stdout_logfile: join(directory, 'plain.log') }],
    },
    {
      setup: fifos
        .map((number) => `mkfifo ${directory}/f${number}; exec ${number + 5}<>${directory}/f${number}`)
        .join('; '),
    },
  );
  await worker.until(() => worker.read('flooded').length === fifos.length);
  worker.write('go');
  await worker.until(() => readOrEmpty(join(directory, 'plain.log')) === sequence(1000));
  expect(faultsOf(worker)).toEqual(fifos.map(() => expect.stringMatching(/\/f\d is stalled/)));
});

test('a file that is slow holds up only its own program', async () => {
  const slow = new Reader();
  const worker = startLogging({
    loud: ['exec yes', { stdout_logfile: slow.path }],
    other: [`${awaitFile('go')}; seq 3000000; : >done`, { stdout_logfile: 'other.log' }],
  });
  await worker.until(() => slow.take(4096) && slow.text.length > 0);
  worker.write('go');
  await worker.until(() => slow.take(4096) && worker.has('done'));
  // Taking turns with it, the other program would have printed no more than it has.
  expect([slow.text.length < 10_000_000, faultsOf(worker)]).toEqual([true, []]);
});
