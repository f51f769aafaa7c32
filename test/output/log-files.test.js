import { execSync } from 'node:child_process';
import { readdirSync, readFileSync, renameSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { generationsOf, logDirectory, startLogging } from '../support/log-files.js';
import { needs } from '../support/needs.js';
import { awaitFile, Container, start, test } from '../support/product.js';
import { Reader, sequence } from '../support/reader.js';

const BOTH = 'echo out; echo err >&2';
const STAY = 'exec sleep 1000';
const ownStderr = ({ stderr }) => stderr.split('\n').filter((line) => line && !line.startsWith('{'));
const contentsOf = (container, name) => generationsOf(container.dir, name).map((each) => container.read(each));

test('named files get each stream, without the prefix, and stdout and stderr get nothing', async () => {
  const dir = logDirectory({ a: [BOTH, { stdout_logfile: 'out.log', stderr_logfile: 'err.log' }] });
  const result = await start('--prefix --config s.conf', [], { dir, setup: 'echo old >out.log' }).ended;
  expect([result.read('out.log'), result.read('err.log'), result.warnings]).toEqual(['old\nout\n', 'err\n', []]);
  expect([result.lines, ownStderr(result)]).toEqual([[], []]);
});

test('a reader of stdout that has stalled holds up no program that has a file', async () => {
  const programs = { loud: ['exec yes', {}], filed: [`seq 500000; ${STAY}`, { stdout_logfile: 'x.log' }] };
  const worker = startLogging(programs, { setup: `exec >${new Reader().path}` });
  await worker.until(() => worker.read('x.log').endsWith('500000\n'));
  expect(worker.read('x.log') === sequence(500_000)).toBe(true);
});

test('an unfinished line is written, and only its own rest is joined to it', async () => {
  const keys = { stdout_logfile: 'x.log', stdout_logfile_maxbytes: 2, stdout_logfile_backups: 5 };
  const worker = startLogging({
    a: [`printf one; ${awaitFile('a2')}; printf ' two'; ${awaitFile('a3')}; printf ' three\\nfour'; ${STAY}`, keys],
    b: [`${awaitFile('b1')}; echo other; ${STAY}`, keys],
  });
  for (const [written, next] of [
    ['one', 'a2'],
    ['one two', 'a3'],
    ['four', 'b1'],
  ]) {
    await worker.until(() => worker.read('x.log') === written);
    worker.write(next);
  }
  await worker.until(() => worker.has('x.log.3') && worker.read('x.log.1') === 'other\n' && worker.has('x.log'));
  expect(contentsOf(worker, 'x.log')).toEqual(['one two three\n', 'four\n', 'other\n', '']);
});

test('the files stay apart when stdout and stderr are one, and redirect_stderr joins them', async () => {
  const programs = {
    a: [BOTH, { stdout_logfile: 'out.log', stderr_logfile: 'err.log' }],
    b: [BOTH, { stdout_logfile: 'both.log', stderr_logfile: 'unused.log', redirect_stderr: true }],
  };
  const result = await startLogging(programs, { setup: 'exec 2>&1' }).ended;
  expect(['out', 'err', 'both', 'unused'].map((name) => result.read(`${name}.log`))).toEqual([
    'out\n',
    'err\n',
    'out\nerr\n',
    '',
  ]);
});

for (const [keys, stdout, stderr] of [
  [{ stdout_logfile: 'NONE' }, [], ['err']],
  [{ stderr_logfile: '/dev/null' }, ['out'], []],
  [{ stderr_logfile: '/dev/stdout', stderr_logfile_maxbytes: 0 }, ['err', 'out'], []],
  [{ stdout_logfile: '/dev/stderr', stdout_logfile_maxbytes: 0 }, [], ['err', 'out']],
]) {
  test(`with ${JSON.stringify(keys)}, stdout gets ${JSON.stringify(stdout)} and stderr ${JSON.stringify(stderr)}`, async () => {
    const result = await startLogging({ a: [BOTH, keys] }).ended;
    expect([result.lines.sort(), ownStderr(result).sort(), result.warnings]).toEqual([stdout, stderr, []]);
  });
}

test('a stream that goes nowhere waits for no reader, and still explains a failure', async () => {
  const reader = new Reader();
  const quiet = `seq 500000; echo the cause >&2; : >done; exit 3`;
  const programs = { loud: ['exec yes', {}], quiet: [quiet, { stdout_logfile: 'NONE', stderr_logfile: 'NONE' }] };
  const worker = startLogging(programs, { setup: `exec >${reader.path}` });
  await worker.until(() => worker.has('done') && worker.message.includes('the cause'));
  expect(ownStderr(worker)).toEqual([]);
});

for (const backups of [0, 2]) {
  test(`with ${backups} backups, the files are those of the real supervisord`, async (context) => {
    needs(context, 'supervisord');
    // Each line waits for the one before it, since supervisord rotates after whatever it has read at once.
    const script = `for n in $(seq 100 122); do before=$(cat x.log); echo line $n
      while [ "$(cat x.log 2>&1)" = "$before" ] || [ ! -e x.log ]; do sleep 0.002; done; done; : >done; ${STAY}`;
    const programs = {
      a: [script, { stdout_logfile: 'x.log', stdout_logfile_maxbytes: 40, stdout_logfile_backups: backups }],
    };
    const theirs = new Container(['supervisord', '-n', '-c', 's.conf'], {
      dir: logDirectory(programs, '[supervisord]\n'),
    });
    const [ours, real] = await Promise.all(
      [startLogging(programs), theirs].map(async (each) => {
        await each.until(() => each.has('done') && each.read('x.log').includes('122'));
        return generationsOf(each.dir, 'x.log').map((name) => [name, each.read(name), statSync(each.path(name)).mode]);
      }),
    );
    expect([ours, ours.length]).toEqual([real, backups + 1]);
  });
}

test('rotation loses nothing of a flood, and each backup ends at the first line end past maxbytes', async () => {
  const keys = { stdout_logfile: 'x.log', stdout_logfile_maxbytes: '256KB', stdout_logfile_backups: 100 };
  const result = await startLogging({ a: ['seq 1000000', keys] }, { setup: 'exec >/dev/null' }).ended;
  const files = contentsOf(result, 'x.log');
  expect([files.join('') === sequence(1_000_000), files.length, result.warnings]).toEqual([true, 27, []]);
  for (const text of files.slice(0, -1)) {
    expect([text.at(-1), text.length >= 262_144, text.lastIndexOf('\n', text.length - 2) < 262_143]).toEqual([
      '\n',
      true,
      true,
    ]);
  }
});

test('instances and programs that name one file tear no line, and rotate it once', async () => {
  const script = 'for n in $(seq 2000); do printf "$SUPERVISOR_PROCESS_NAME "; printf "$n "; echo end; done';
  const keys = { stdout_logfile_maxbytes: '20KB', stdout_logfile_backups: 50 };
  const result = await startLogging({
    a: [script, { ...keys, stdout_logfile: 'x.log', numprocs: 3, process_name: 'a%(process_num)d' }],
    b: [script, { ...keys, stdout_logfile: '%(here)s/./x.log' }],
  }).ended;
  const files = contentsOf(result, 'x.log');
  const lines = files.join('').split(/(?<=\n)/);
  for (const name of ['a0', 'a1', 'a2', 'b']) {
    expect(lines.filter((line) => line.startsWith(`${name} `)).join('')).toBe(
      sequence(2000).replace(/^\d+/gm, `${name} $& end`),
    );
  }
  expect([lines.length, files.slice(0, -1).every(({ length }) => length >= 20_480)]).toEqual([8000, true]);
});

test('SIGUSR2 reopens a file that was moved, and one that was truncated starts again', async () => {
  const script = `trap '' USR2; echo one; ${awaitFile('two')}; echo two; ${awaitFile('three')}; echo three; ${STAY}`;
  const worker = startLogging({ a: [script, { stdout_logfile: 'x.log' }] });
  await worker.until(() => worker.read('x.log') === 'one\n');
  renameSync(worker.path('x.log'), worker.path('moved'));
  await worker.signal('SIGUSR2');
  await worker.until(() => worker.has('x.log'));
  worker.write('two');
  await worker.until(() => worker.read('x.log') === 'two\n');
  truncateSync(worker.path('x.log'));
  worker.write('three');
  await worker.until(() => worker.read('x.log'));
  expect([worker.read('moved'), worker.read('x.log')]).toEqual(['one\n', 'three\n']);
});

test('after a reload that names another file, lines go there and the old one is closed', async () => {
  const worker = startLogging({ a: [`echo run $RUNAGAIN_RUN; ${STAY}`, { stdout_logfile: 'old.log' }] });
  await worker.until(() => worker.read('old.log'));
  worker.write('s.conf', worker.read('s.conf').replace('old.log', 'new.log'));
  expect((await worker.exec('reload')).code).toBe(0);
  const descriptors = `ls -l /proc/${await worker.pid()}/task/*/fd; :`;
  await worker.until(() => worker.read('new.log') && !execSync(descriptors).includes('old.log'));
  expect([worker.read('old.log'), worker.read('new.log')]).toEqual(['run 1\n', 'run 2\n']);
});

test('an AUTO log is a private file that starts empty, where something could ask for it', async () => {
  const logsAfter = async (dir, setup) => {
    const result = await start('--config s.conf', [], { dir, setup }).ended;
    const names = readdirSync(dir).filter((name) => name.startsWith('a-stdout'));
    return names.map((name) => [result.read(name), statSync(result.path(name)).mode & 0o777]);
  };
  expect(await logsAfter(logDirectory({ a: [BOTH, {}] }))).toEqual([]);
  const dir = logDirectory({ a: [BOTH, {}] }, '[unix_http_server]\nfile=%(here)s/s.sock\n');
  expect(await logsAfter(dir)).toEqual([['out\n', 0o600]]);
  expect(await logsAfter(dir, 'echo kept >target; ln -sf target a-stdout*')).toEqual([['out\n', 0o600]]);
  expect(readFileSync(join(dir, 'target'), 'utf8')).toBe('kept\n');
});
