import { expect } from 'vitest';
import { awaitFile, run, scratch, shell, start, test } from '../support/product.js';
import { sequence } from '../support/reader.js';

const KIB = 1024;
const ONCE = '--restart never --log-level silent';

/** Shell: prints this instance's number that many times, with no newline. */
const digits = (count) => `head -c ${count} /dev/zero | tr '\\0' $RUNAGAIN_INSTANCE`;

// awk cuts its output into blocks without regard to lines. No writer starts before all are there.
const WRITER = `: >up$RUNAGAIN_INSTANCE; until [ $(ls up? | wc -l) = 4 ]; do sleep 0.01; done
awk -v fill=$(${digits(8992)}) 'BEGIN { while (n++ < 2000) printf "%07d%s\\n", n, fill }'`;

/** The lines that are not what their writer was to print next. */
function tornOrMisplaced(lines) {
  const counts = {};
  return lines.filter((line) => {
    const writer = line.at(-1);
    counts[writer] = (counts[writer] ?? 0) + 1;
    return line !== String(counts[writer]).padStart(7, '0') + writer.repeat(8992);
  });
}

for (const [destination, ending] of [
  ['a socket', ''],
  ['a pipe', '| cat'],
  ['a file', '>out; cat out'],
]) {
  test(`four instances' lines of 9,000 bytes reach ${destination} whole and in order`, async () => {
    const dir = scratch({ writer: WRITER });
    const { lines } = await shell(`$R --instances 4 ${ONCE} sh writer ${ending}`, { dir });
    expect([lines.length, tornOrMisplaced(lines).length]).toEqual([8000, 0]);
  });
}

test("runagain's own lines never land inside a run's", async () => {
  const script = `printf begin-$RUNAGAIN_INSTANCE >&2; sleep 0.0$RUNAGAIN_INSTANCE; echo -end >&2`;
  const result = await run('--instances 4 --max-runs 10 --min-uptime 0 --log-level debug', script);
  const others = result.stderr.split('\n').filter((line) => line !== '' && !/^{"level".*}$/.test(line));
  expect([others.length, others.filter((line) => !/^begin-\d-end$/.test(line))]).toEqual([40, []]);
});

test('a line of 256 KiB arrives whole, and a longer one in pieces of that size', async () => {
  const script = `${digits(256 * KIB)}; echo; ${digits(600 * KIB)}; echo`;
  const { lines } = await run(`--instances 2 ${ONCE}`, script);
  for (const digit of new Set(lines.map((line) => line[0]))) {
    const own = lines.filter((line) => line === digit.repeat(line.length));
    expect(own.map((line) => line.length / KIB)).toEqual([256, 256, 256, 88]);
  }
  expect(lines).toHaveLength(8);
});

test('a long line is not cut in the middle of a character', async () => {
  const text = '€'.repeat(200_000);
  const { lines } = await run(`--instances 1 ${ONCE}`, ['cat', 'text'], { dir: scratch({ text }) });
  expect([lines.length, lines.join('') === text]).toEqual([3, true]);
});

test('an unfinished line waits for its end, or for the end of its run', async () => {
  const first = `printf half; : >half; ${awaitFile('go')}; printf ' and more'`;
  const script = `if mkdir first; then ${first}; else ${awaitFile('half')}; echo whole; fi 2>/dev/null`;
  const worker = start(`--instances 2 ${ONCE}`, script);
  await worker.printed('whole\n');
  worker.write('go');
  expect((await worker.ended).stdout).toBe('whole\nhalf and more\n');
});

test("an instance's output keeps its order across runs", async () => {
  const script =
    'n=$(cat n$RUNAGAIN_INSTANCE 2>/dev/null); seq $((n + 1)) $((n + 3000)); echo $((n + 3000)) >n$RUNAGAIN_INSTANCE';
  const { lines } = await run('--instances 3 --prefix --max-runs 10 --min-uptime 0', script);
  const outputs = {};
  for (const [prefix, text] of lines.map((line) => line.split(' | ')))
    outputs[prefix] = `${outputs[prefix] ?? ''}${text}\n`;
  expect(Object.values(outputs).map((output) => output === sequence(30_000))).toEqual([true, true, true]);
});

test('--prefix marks each line of both streams and of hooks, but not the kept log or the termination message', async () => {
  const options = ['--instances', '1', '--prefix', '--state-dir', 'state', '--before-run', 'printf hook'];
  const result = await run([...options, ...ONCE.split(' ')], `printf 'one\\n\\ntwo'; echo oops >&2; exit 1`);
  const prefix = 'main:0 | ';
  expect(result.stdout).toBe(`${prefix}one\n${prefix}\n${prefix}two\n`);
  expect(result.stderr).toBe(`${prefix}hook\n${prefix}oops\n`);
  expect(result.message).toMatch(/^oops$/m);
  const kept = await shell('$R logs --state-dir state --failed', { dir: result.dir });
  expect(kept.stdout).toBe('one\n\ntwooops\n');
});

test('log lines say which instance they are about, once', async () => {
  const result = await run('--instances 2 --restart never', 'true');
  expect(new Set(result.runs.map(({ program, instance }) => `${program}:${instance}`))).toEqual(
    new Set(['main:0', 'main:1']),
  );
  expect(result.stderr).not.toMatch(/"instance":.*"instance":/);
});

test("redirect_stderr sends one program's stderr to stdout, in order, and leaves another's alone", async () => {
  const program = (name, extra) => `[program:${name}]\ncommand=sh job ${name}\nautorestart=false\n${extra}\n`;
  const dir = scratch({
    job: 'echo $1 one; echo $1 two >&2; echo $1 three',
    'supervisord.conf': `[supervisord]\n${program('joined', 'redirect_stderr=true')}${program('apart', '')}`,
  });
  const result = await shell('exec $R --config supervisord.conf --log-level silent', { dir });
  const of = (name) => result.lines.filter((line) => line.startsWith(name));
  expect(of('joined')).toEqual(['joined one', 'joined two', 'joined three']);
  expect([of('apart'), result.stderr]).toEqual([['apart one', 'apart three'], 'apart two\n']);
});
