// The real product under a wall clock that libfaketime shifts, while the monotonic clock goes on as it is.
import { cpSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { needs } from '../support/needs.js';
import { RUNAGAIN, scratch, test } from '../support/product.js';
import { EVERY_SECOND, startPod } from '../support/programs.js';

const LIBRARY = '/usr/lib/*/faketime/libfaketimeMT.so.1';

// The launcher gives Node none of the container's variables. This shell is static, so the addon is not loaded into it.
const NODE = `#!/bin/busybox sh
export LD_PRELOAD="$LD_PRELOAD $(echo ${LIBRARY})" FAKETIME_TIMESTAMP_FILE=$PWD/offset FAKETIME_NO_CACHE=1 FAKETIME_DONT_FAKE_MONOTONIC=1
exec ${process.execPath} "$@"`;

function installWithFakeClock(dir) {
  cpSync(dirname(RUNAGAIN), join(dir, 'copy'), { recursive: true });
  rmSync(join(dir, 'copy/runagain-lib/node'));
  writeFileSync(join(dir, 'copy/runagain-lib/node'), NODE, { mode: 0o755 });
  return join(dir, 'copy/runagain');
}

/** `tick` has runagain read the clock each second, so that no test waits a minute for it to notice a change. */
async function startAt(context, time, schedule = '0 0 29 2 *') {
  needs(context, 'libfaketime and busybox-static', `ls ${LIBRARY} /bin/busybox && ! ldd /bin/busybox`);
  const dir = scratch();
  let offset = 0;
  const moveClock = (seconds) => {
    offset += Math.round(seconds);
    writeFileSync(join(dir, 'next'), `${offset < 0 ? '' : '+'}${offset}\n`);
    renameSync(join(dir, 'next'), join(dir, 'offset'));
  };
  const setClock = (to) => moveClock((Date.parse(to) - Date.now()) / 1000 - offset);
  setClock(time);
  const programs = [{ tick: { command: 'true', schedule: EVERY_SECOND }, job: { command: 'true', schedule } }];
  const pod = startPod(programs, {}, { dir, launcher: installWithFakeClock(dir) });
  /** The second in which each run began, by runagain's clock. */
  const startsOf = (name) =>
    pod.runs
      .filter(({ program }) => program === name)
      .map(({ time: ended, durationMs }) => Math.floor((Date.parse(ended) - durationMs + 100) / 1000) * 1000);
  const ticksPast = (when) => pod.until(() => startsOf('tick').at(-1) > Date.parse(when));
  await pod.logged('run.ended');
  return { pod, moveClock, setClock, startsOf, ticksPast };
}

const nextOf = async (pod) => Date.parse((await pod.instance('job')).nextStartAt);
const expectRising = (times) => expect(times).toEqual([...new Set(times)].toSorted((one, other) => one - other));

test('a time that daylight saving skips runs once, just after', async (context) => {
  const { pod, setClock, startsOf, ticksPast } = await startAt(
    context,
    '2027-03-28T01:00:00+01:00',
    'CRON_TZ=Europe/Paris 30 2 * * *',
  );
  setClock('2027-03-28T01:59:58+01:00');
  await ticksPast('2027-03-28T03:00:00+02:00');
  setClock('2027-03-28T03:29:59+02:00');
  await ticksPast('2027-03-28T03:30:00+02:00');
  expect(startsOf('job').map((time) => new Date(time).toISOString().slice(0, 16))).toEqual(['2027-03-28T01:00']);
  expect(await nextOf(pod)).toBe(Date.parse('2027-03-29T02:30:00+02:00'));
});

test('a time that daylight saving repeats runs once', async (context) => {
  const { pod, setClock, startsOf, ticksPast } = await startAt(
    context,
    '2027-10-31T02:00:00+02:00',
    'CRON_TZ=Europe/Paris 30 2 * * *',
  );
  for (const zone of ['+02:00', '+01:00']) {
    setClock(`2027-10-31T02:29:59${zone}`);
    await ticksPast(`2027-10-31T02:30:00${zone}`);
  }
  expect(startsOf('job').map((time) => new Date(time).toISOString().slice(0, 16))).toEqual(['2027-10-31T00:30']);
  expect(await nextOf(pod)).toBe(Date.parse('2027-11-01T02:30:00+01:00'));
});

test('a clock that is set forward makes up no run, and is one warning', async (context) => {
  const { pod, setClock, startsOf, ticksPast } = await startAt(context, '2027-01-01T12:10:00Z', '@hourly');
  setClock('2027-01-01T17:10:00Z');
  await ticksPast('2027-01-01T17:10:00Z');
  expect([startsOf('job'), await nextOf(pod)]).toEqual([[], Date.parse('2027-01-01T18:00:00Z')]);
  expect(pod.warnings.filter(({ program }) => program === 'job').map(({ msg }) => msg)).toEqual([
    expect.stringMatching(/\b5\b/),
  ]);
  expectRising(startsOf('tick'));
});

test('a clock that is set back runs no time twice', async (context) => {
  const { pod, moveClock, startsOf } = await startAt(context, '2027-01-01T12:10:00Z');
  await pod.logged('run.ended', 2);
  moveClock(-2);
  await pod.logged('run.ended', 4);
  expectRising(startsOf('tick'));
});

test('a container that is frozen across several times makes up none of them', async (context) => {
  const { pod, startsOf } = await startAt(context, '2027-01-01T12:10:00Z');
  await pod.signal('SIGSTOP');
  // The freeze itself has to last.
  await sleep(3000);
  await pod.signal('SIGCONT');
  await pod.logged('run.ended', 3);
  expectRising(startsOf('tick'));
  expect(pod.warnings[0].msg).toMatch(/skip/);
});
