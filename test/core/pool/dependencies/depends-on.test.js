import { expect } from 'vitest';
import { cli, RUNAGAIN, scratch, test } from '../../../support/product.js';
import { fileOf, once, Pod, server, startPod } from '../../../support/programs.js';

const AFTER_MIGRATION = { dependsOn: { migrate: 'completed' } };
const CHAIN = [server('web', { dependsOn: ['app'] }), server('app', { dependsOn: ['db'] }), server('db')];

async function startChain(programs = CHAIN) {
  const pod = startPod(programs);
  for (const name of ['db', 'app', 'web']) await pod.noted(`${name} up`);
  pod.write('diary');
  return pod;
}

const ENDS_IN_ORDER = ['web asked', 'web down', 'app asked', 'app down', 'db asked', 'db down'];

test('a program waits for what it depends on, says so, and holds back no other', async () => {
  const pod = startPod([
    server('web', { dependsOn: ['app'] }),
    server('app', { ...AFTER_MIGRATION, readyCmd: 'test -e listening' }),
    once('migrate'),
    server('other'),
  ]);
  await pod.until(() => pod.diary.length >= 2);
  const { stdout } = await pod.exec('status');
  expect(stdout).toMatch(/^.*app:0.*migrate/m);
  expect(stdout).toMatch(/^.*web:0.*app/m);
  expect([(await pod.status()).ready, pod.diary.toSorted()]).toEqual([false, ['migrate up', 'other up']]);
  pod.write('migrate.go', '0');
  await pod.noted('app up');
  expect((await pod.instance('web')).pid).toBe(null);
  pod.write('listening');
  await pod.noted('web up');
  expect(pod.diary.slice(2)).toEqual(['migrate done', 'app up', 'web up']);
  await pod.until(async () => (await pod.status()).ready);
});

test('a pool has completed only when all its instances have, and a retry that succeeds counts', async () => {
  const script = 'echo "part $RUNAGAIN_INSTANCE" >>diary; [ $RUNAGAIN_INSTANCE = 0 ] || [ -e fixed ]';
  const migrate = { command: ['sh', '-c', script], restart: 'on-failure', instances: 2 };
  const pod = startPod([{ migrate }, server('app', AFTER_MIGRATION)], { backoffMax: '20ms', maxRetries: 'unlimited' });
  await pod.noted('part 0');
  await pod.noted('part 1', 3);
  expect(pod.countOf('app up')).toBe(0);
  pod.write('fixed');
  await pod.noted('app up');
});

test('completion counts only in this life of the container, whatever the state directory holds', async () => {
  const programs = [once('migrate'), server('app', AFTER_MIGRATION)];
  const first = startPod(programs, { stateDir: 'state' }, { files: { 'migrate.go': '0' } });
  await first.noted('app up');
  await first.stop('SIGKILL');
  const second = startPod(programs, { stateDir: 'state' }, { dir: first.dir, files: { 'migrate.go': '', diary: '' } });
  await second.noted('migrate up');
  expect((await second.instance('app')).pid).toBe(null);
  second.write('migrate.go', '0');
  await second.noted('app up');
  expect(second.diary).toEqual(['migrate up', 'migrate done', 'app up']);
});

test('a later restart of a dependency restarts nothing else', async () => {
  const pod = await startChain([...CHAIN, server('db', { readyAfter: 0 })]);
  expect((await pod.exec('restart', 'db')).code).toBe(0);
  await pod.noted('db up');
  expect(pod.diary).toEqual(['db asked', 'db down', 'db up']);
});

test('a stop ends a program before those that it depends on, and others at once', async () => {
  const pod = await startChain([...CHAIN, server('other')]);
  await pod.until(async () => (await pod.status()).ready);
  pod.write('web.busy');
  await pod.signal('SIGTERM');
  await pod.noted('web asked');
  await pod.noted('other down');
  await (await pod.enter(['rm', 'web.busy'])).ended;
  expect((await pod.ended).code).toBe(0);
  expect(pod.diary.filter((entry) => !entry.startsWith('other'))).toEqual(ENDS_IN_ORDER);
});

test('a stop while programs still wait starts none of them', async () => {
  const pod = startPod([once('migrate'), server('app', AFTER_MIGRATION)]);
  await pod.noted('migrate up');
  await pod.stop();
  expect([pod.reason, pod.diary]).toEqual(['Stopped', ['migrate up', 'migrate asked']]);
});

test('a task that is paused in mid-run has not completed, even if it exits 0', async () => {
  const pod = startPod([once('migrate'), server('app', AFTER_MIGRATION)]);
  await pod.noted('migrate up');
  expect((await pod.exec('stop', 'migrate')).code).toBe(0);
  expect([(await pod.instance('app')).pid, pod.diary]).toEqual([null, ['migrate up', 'migrate asked']]);
});

/** Each is ready only once it has said that it is up, so that the diary shows the order. */
const PROVEN_CHAIN = CHAIN.flatMap(Object.entries).map(([name, program]) => ({
  [name]: { ...program, readyCmd: `grep -q '${name} up' diary` },
}));

for (const commands of [['pause', 'resume'], ['restart --together']]) {
  test(`${commands.join(' and ')}: down in order, and up in order`, async () => {
    const pod = startPod(PROVEN_CHAIN);
    await pod.until(async () => pod.countOf('web up') > 0 && (await pod.status()).ready);
    pod.write('diary');
    for (const command of commands) expect(await pod.exec(...command.split(' '))).toMatchObject({ code: 0 });
    expect(pod.diary).toEqual([...ENDS_IN_ORDER, 'db up', 'app up', 'web up']);
  });
}

test('a reload starts new programs in order, and drains removed ones in order', async () => {
  const pod = startPod([server('other')]);
  await pod.noted('other up');
  for (const programs of [PROVEN_CHAIN, []]) {
    pod.write('runagain.json', fileOf([server('other'), ...programs]));
    expect(await pod.exec('reload')).toMatchObject({ code: 0 });
  }
  expect(pod.diary).toEqual(['other up', 'db up', 'app up', 'web up', ...ENDS_IN_ORDER]);
});

test('a reload that changes a migration and its dependent runs the new migration first', async () => {
  const release = (number) => [
    once('migrate', { environment: { RELEASE: number } }),
    server('app', { ...AFTER_MIGRATION, environment: { RELEASE: number }, readyAfter: 0 }),
  ];
  const pod = startPod(release(1), {}, { files: { 'migrate.go': '0' } });
  await pod.noted('app up');
  pod.write('migrate.go');
  pod.write('runagain.json', fileOf(release(2)));
  const reload = await pod.enter([RUNAGAIN, 'reload']);
  await pod.noted('migrate up', 2);
  await pod.status();
  pod.write('migrate.go', '0');
  expect((await reload.ended).code).toBe(0);
  await pod.noted('app up', 2);
  expect(pod.diary.lastIndexOf('app up')).toBeGreaterThan(pod.diary.lastIndexOf('migrate done'));
});

test('an essential dependency that fails for good ends the container with its own code', async () => {
  const programs = [once('migrate', { maxRetries: 0 }), server('app', AFTER_MIGRATION)];
  const pod = await startPod(programs, {}, { files: { 'migrate.go': '3' } }).ended;
  expect([pod.code, pod.countOf('app up')]).toEqual([3, 0]);
  expect(pod.message).toMatch(/^RetriesExhausted: .*migrate/);
});

test('a program whose dependency fails for good never starts, fails, and names the dependency', async () => {
  const migrate = once('migrate', { maxRetries: 0, essential: false });
  const pod = await startPod([migrate, server('app', AFTER_MIGRATION)], {}, { files: { 'migrate.go': '3' } }).ended;
  expect([pod.code === 0, pod.countOf('app up')]).toEqual([false, 0]);
  expect(pod.message.split('\n')[0]).toMatch(/app.*migrate/);
});

test('such a failure passes down a chain, and start brings each program back', async () => {
  const spare = { essential: false, readyAfter: 0 };
  const pod = startPod(
    [
      once('migrate', { ...spare, maxRetries: 0 }),
      server('app', { ...spare, ...AFTER_MIGRATION }),
      server('web', { ...spare, dependsOn: ['app'] }),
      server('other'),
    ],
    {},
    { files: { 'migrate.go': '3' } },
  );
  await pod.noted('migrate done');
  await pod.until(async () => (await pod.instance('web')).failed);
  expect((await pod.exec('status', 'app')).stdout).toMatch(/^Ready: +no: app:0 .*migrate/m);
  expect(pod.events('instance.finished')[1].msg).toMatch(/^DependencyFailed: app .*migrate/);
  pod.write('migrate.go', '0');
  expect(await pod.exec('start', 'migrate', 'app', 'web')).toMatchObject({ code: 0 });
  await pod.noted('web up');
});

const SPELLINGS = {
  "Compose's spelling": [
    'runagain.yaml',
    `programs:
  app:
    command: sh serve app
    depends_on:
      migrate: {condition: service_completed_successfully}
      db: {condition: service_healthy}
  migrate: {command: sh task migrate, restart: on-failure}
  db: {command: sh serve db}`,
  ],
  'a supervisord file': [
    'supervisord.conf',
    `[supervisord]
[program:app]
command=sh serve app
depends_on=migrate:completed, db
[program:migrate]
command=sh task migrate
startsecs=0
[program:db]
command=sh serve db
startsecs=0`,
  ],
};

for (const [spelling, [name, text]] of Object.entries(SPELLINGS)) {
  test(`${spelling} gives the same order`, async () => {
    const pod = new Pod(text, { name });
    await pod.until(() => pod.diary.length >= 2);
    expect((await pod.instance('app')).pid).toBe(null);
    pod.write('migrate.go', '0');
    await pod.noted('app up');
    expect(pod.diary.slice(2)).toEqual(['migrate done', 'app up']);
  });
}

test('check prints the order', async () => {
  const { code, stdout } = await cli('check --config c.json', { dir: scratch({ 'c.json': fileOf(CHAIN) }) });
  expect([code, stdout]).toEqual([0, expect.stringMatching(/order[^]*\bdb\b[^]*\bapp\b[^]*\bweb\b/i)]);
});

const MISTAKES = {
  'a circle': [[...CHAIN, server('db', { dependsOn: ['web'] })], /(\w+) \S+ \w+ \S+ \w+ \S+ \1\b/],
  'an unknown name': [[server('app', { dependsOn: ['dbb'] }), server('db')], /dbb/],
  'completed on what always restarts': [[server('migrate'), server('app', AFTER_MIGRATION)], /migrate.*restart/],
  'a priority against the order': [
    [server('db', { priority: 9 }), server('app', { priority: 1, dependsOn: ['db'] })],
    /priority/,
  ],
};

for (const [mistake, [programs, problem]] of Object.entries(MISTAKES)) {
  test(`${mistake} is InvalidConfig, and nothing starts`, async () => {
    const pod = await startPod(programs).ended;
    expect([pod.code, pod.diary, pod.message]).toEqual([125, [], expect.stringMatching(/^InvalidConfig/)]);
    expect(pod.message).toMatch(problem);
  });
}
