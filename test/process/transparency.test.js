import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { needs, needsRoot } from '../support/needs.js';
import { PATH, run, scratch, shell, test } from '../support/product.js';

const ONCE = '$R --restart never --log-level silent --';

test('arguments arrive byte for byte, whatever they look like', async () => {
  const result = await shell(
    `exec ${ONCE} printf '<%s>' '' 'a b' --help --env-file=missing -- "$(printf '\\377\\376')"`,
  );
  expect(result.bytes.toString('latin1')).toBe('<><a b><--help><--env-file=missing><--><\xff\xfe>');
});

test('everything after the first word that is not an option belongs to the command', async () => {
  expect((await shell('exec $R --restart never echo --max-runs 3 -V')).stdout).toBe('--max-runs 3 -V\n');
});

test('after --, status is a program', async () => {
  const dir = scratch({ status: '#!/bin/sh\necho mine' });
  expect((await shell('RUNAGAIN_RESTART=never PATH=. exec $R -- status', { dir })).stdout).toBe('mine\n');
});

test('the environment is the same, in order, plus two variables', async () => {
  const result = await shell(
    `exec env -i z=1 a.b=2 "bad=$(printf '\\377')" empty= RUNAGAIN_RUN=9 ${ONCE} /usr/bin/env`,
  );
  expect(result.bytes.toString('latin1')).toBe('z=1\na.b=2\nbad=\xff\nempty=\nRUNAGAIN_RUN=1\nRUNAGAIN_FAILURES=0\n');
});

test("the command's NODE_OPTIONS never reaches the supervisor", async () => {
  const env = { NODE_OPTIONS: '--require /missing.js --inspect' };
  const result = await run('--restart never', 'echo $NODE_OPTIONS', { env });
  expect([result.code, result.lines, result.warnings]).toEqual([0, [env.NODE_OPTIONS], []]);
});

test('stdin is passed on, and each run reads on from the last', async () => {
  const result = await shell(`printf 'a\\nb\\nc\\n' | $R --max-runs 3 -- sh -c 'read line; echo "$RUNAGAIN_RUN$line"'`);
  expect(result.lines).toEqual(['1a', '2b', '3c']);
});

const PROBE = `grep -E '^(Sig(Blk|Ign)|Umask)' /proc/self/status; cat /proc/self/limits; ls /proc/self/fd; pwd
  [ "$(cut -d' ' -f5 /proc/$$/stat)" = $$ ] && echo leads its group`;

for (const [what, setup] of [
  ['by default', ':'],
  [
    'with limits, descriptors and an ignored signal',
    "ulimit -Sn 100; umask 027; trap '' HUP; exec 3</dev/null 7>/dev/null 60</dev/null",
  ],
]) {
  test(`limits, descriptors and signal state are as under tini, ${what}`, async (context) => {
    needs(context, 'tini');
    const dir = scratch({ probe: `#!/bin/sh\n${PROBE}` });
    const under = (init) => shell(`exec bash -c "${setup}; exec ${init} ./probe"`, { dir });
    const [tini, ours] = [await under('tini --'), await under(ONCE)];
    expect(tini.stdout).toContain('leads its group');
    expect(ours.stdout).toBe(tini.stdout);
  });
}

test('a closed stdin stays closed', async () => {
  expect((await shell(`exec ${ONCE} sh -c '[ -e /proc/$$/fd/0 ] || echo closed' <&-`)).lines).toEqual(['closed']);
});

test('the open-files limit and inherited descriptors are restored for every run', async () => {
  const result = await shell(`ulimit -Sn 77; exec $R --max-runs 2 -- sh -c 'ulimit -Sn >&5' 5>&1`);
  expect(result.lines).toEqual(['77', '77']);
});

test('stdout and stderr are real, blocking pipes that /dev/stdout opens', async () => {
  const script =
    'test -p /dev/stdout && test -p /dev/stderr && echo pipe >/dev/stdout; grep -h flags /proc/$$/fdinfo/[12]';
  expect((await run('--restart never', script)).lines).toEqual(['pipe', 'flags:\t01', 'flags:\t01']);
});

test('a run that leaves its pipe non-blocking does not pass that on', async () => {
  const script = `grep flags /proc/$$/fdinfo/1; exec node -e 'process.stdout.write(""); process.kill(process.pid, 9)'`;
  expect((await run('--max-runs 2 --backoff 0', script)).lines).toEqual(['flags:\t01', 'flags:\t01']);
});

test('loading execa and pino leaves the shared descriptors blocking', async () => {
  const flags = 'grep -h flags /proc/$PPID/fdinfo/[012]';
  const result = await shell(`: | $R --max-runs 2 --after-run true -- sh -c '${flags}' 2>&1 | grep flags`);
  expect(result.lines.map((line) => parseInt(line.split('\t')[1], 8) & 0o4000)).toEqual([0, 0, 0, 0, 0, 0]);
});

test('a command that drops root can still open /dev/stdout', async (context) => {
  needsRoot(context);
  const asNobody = ['setpriv', '--reuid=65534', '--regid=65534', '--clear-groups', 'sh', '-c', 'echo hi >/dev/stdout'];
  expect((await run('--restart never', asNobody)).lines).toEqual(['hi']);
});

test('PATH is searched as execvp does: past a file that is not executable, and a script needs no #!', async () => {
  const dir = scratch({ job: 'echo "found $1"' });
  mkdirSync(join(dir, 'first'));
  writeFileSync(join(dir, 'first/job'), 'echo wrong');
  const result = await run('--restart never', ['job', 'it'], { dir, env: { PATH: `/nowhere:${dir}/first::${PATH}` } });
  expect(result.lines).toEqual(['found it']);
});
