import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readyFrom } from '../../src/core/instance/readiness.ts';
import { DEFAULTS, read, seeded } from '../support/settings.js';
import { World } from '../support/world.js';

const { rules } = read({
  file: `rules:
  - {name: Fatal, action: Fail, onExitCodes: 78}
  - {name: Done, action: Succeed, onExitCodes: 12}
  - {name: Down, action: Ignore, onOutput: refused}
  - {name: Again, action: Restart, onExitCodes: 2}
  - {name: Odd, action: Count, onExitCodes: {operator: NotIn, values: [1]}}`,
}).settings;

const one = (...values) => fc.constantFrom(...values);
const someSettings = fc
  .record({
    restart: one('always', 'always', 'on-failure', 'never'),
    maxRetries: one(0, 1, 3, Infinity),
    maxRuns: one(null, null, 1, 4),
    resetAfter: one(Infinity, 500),
    backoff: one(0, 1000),
    restartDelay: one(0, 50),
    hold: one('never', 'success', 'failure', 'always'),
    rules: fc.shuffledSubarray([...rules]),
    stopTimeout: one(null, 0, 100),
    stopExitCode: one(null, 75),
    restartOn: one([], [1]),
    rewrite: one([], [{ from: 2, to: 0 }]),
    keepLeftovers: fc.boolean(),
    maxLifetime: one(null, 300),
    maxMemory: one(null, { bytes: 100 }),
    timeout: one(null, null, 30),
    silenceTimeout: one(null, null, 20),
    heartbeatFile: one(null, null, 'beat'),
    heartbeatTimeout: one(20),
    healthCmd: one(null, 'health'),
    beforeRun: one(null, 'before'),
    afterRun: one(null, 'after'),
  })
  .map((chosen) => ({ ...DEFAULTS, ...chosen }));
const someChoices = fc.array(fc.tuple(fc.nat(1000), fc.nat(10_000)), { maxLength: 150, size: 'max' });

/** Lives through the choices, then stops and lets everything end. The world asserts on every effect. */
function live(settings, choices) {
  const world = new World(settings);
  world.send({ type: 'begin', rememberedSuccess: null });
  for (const [which, pick] of choices) {
    const possibilities = world.possibilities(pick);
    possibilities[which % possibilities.length]();
  }
  world.send({ type: 'signal', signal: 15 });
  for (let steps = 0; steps < 20; steps++) world.answers(1)[0]?.();
  return world;
}

function longestCountedStreak({ records, settings }) {
  let [streak, longest] = [0, 0];
  for (const record of records) {
    const isHang = /timeout|health|before/.test(record.cause);
    if (record === 'fresh start' || record.outcome === 'clean' || (record.durationMs >= settings.resetAfter && !isHang))
      streak = 0;
    if (record.outcome === 'failed' && record.rule !== 'ExitRule_Down') longest = Math.max(longest, ++streak);
  }
  return longest;
}

test('in any order of events: no spawn after a stop, one run at a time, the cap holds, and one finish with nothing alive', () => {
  const reasons = new Set();
  const causes = new Set();
  fc.assert(
    fc.property(someSettings, someChoices, (settings, choices) => {
      const world = live(settings, choices);
      expect(world.finishes).toHaveLength(1);
      expect(longestCountedStreak(world)).toBeLessThanOrEqual(settings.maxRetries + 1);
      const numbers = world.records.flatMap((record) => record.run ?? []);
      expect(numbers).toEqual(numbers.map((_, index) => index + 1));
      const [{ reason, exitCode }] = world.finishes;
      if (reason !== 'Stopped') expect(exitCode === 0).toBe(reason === 'Completed' || reason === 'ExitRule_Done');
      else if (settings.stopExitCode !== null) expect(exitCode).toBe(settings.stopExitCode);
      reasons.add(reason);
      for (const record of world.records) causes.add(record.cause);
    }),
    seeded(6000),
  );
  // The walk is worth something only if it gets everywhere.
  const everyReason =
    'Completed Failed RetriesExhausted ExitRule_Fatal ExitRule_Done Stopped StopTimeout StartError InternalError';
  expect(reasons).toEqual(new Set(everyReason.split(' ')));
  const everyCause =
    'max-lifetime max-memory restart-on timeout heartbeat-timeout silence-timeout health-cmd before-run start stop';
  expect([...causes]).toEqual(expect.arrayContaining(everyCause.split(' ')));
});

function running(changes) {
  const world = new World({ ...DEFAULTS, ...changes });
  world.send({ type: 'begin', rememberedSuccess: null });
  world.answers(1)[0]();
  return world;
}

const timersOf = (world) => Object.fromEntries([...world.timers].map(([name, { due }]) => [name, due - world.now]));

test('with no watch set, a run has no timer', () => {
  expect(timersOf(running({}))).toEqual({});
});

test('a healthy job is never cut off: a stop has no deadline, and a recycle only a warning', () => {
  const [stopped, recycled] = [running({}), running({ restartOn: [1] })];
  stopped.send({ type: 'signal', signal: 15 });
  recycled.send({ type: 'signal', signal: 1 });
  expect([timersOf(stopped), timersOf(recycled)]).toEqual([{}, { 'slow-recycle': 30_000 }]);
  for (const world of [stopped, recycled]) world.answers(0)[0]();
  expect([stopped.clearing, timersOf(stopped).kill, timersOf(recycled).kill]).toEqual([true, undefined, undefined]);
});

test('a hung run, and the leftovers of a run that ended by itself, get 30 s', () => {
  const [hung, ended] = [running({ timeout: 10 }), running({})];
  for (const now of [0, 10]) {
    hung.now = now;
    hung.send({
      type: 'sampled',
      run: 1,
      sample: { printed: 0, taken: 0, pipeFull: false, heartbeat: null, memory: null },
    });
  }
  ended.answers(0)[0]();
  expect([timersOf(hung), timersOf(ended)]).toEqual([{ kill: 30_000 }, { kill: 30_000 }]);
});

test('jitter only ever shortens a lifetime', () => {
  const { lifetime } = timersOf(running({ maxLifetime: 1000 }));
  expect(lifetime).toBeGreaterThanOrEqual(900);
  expect(lifetime).toBeLessThan(1000);
});

/** The run has exited with this code, and its leftovers are being ended. */
function clearing(changes, exitCode) {
  const world = running(changes);
  world.process = null;
  world.send({ type: 'exited', run: 1, exit: { exitCode, signal: null } });
  return world;
}

test('a stop among the leftovers lifts their default deadline, and does not turn "run again" into a success', () => {
  const again = read({ file: 'rules: More:0:Restart' }).settings.rules;
  const world = clearing({ restart: 'on-failure', rules: again }, 0);
  world.send({ type: 'signal', signal: 15 });
  expect(timersOf(world)).toEqual({});
  world.answers(1)[0]();
  expect(world.finishes).toEqual([{ reason: 'Stopped', exitCode: 143 }]);
});

test('a failure ends readiness before its leftovers have gone, and a clean exit does not', () => {
  expect([readyFrom(clearing({}, 3).state), readyFrom(clearing({}, 0).state)]).toEqual([Infinity, -Infinity]);
});

test('--restart-on among the leftovers still cuts the backoff short', () => {
  const world = clearing({ restartOn: [1] }, 3);
  world.send({ type: 'signal', signal: 1 });
  world.answers(1)[0]();
  expect(world.process).toMatchObject({ run: 2 });
});

test('a recycle does not break a streak of failures', () => {
  const world = clearing({ restartOn: [1], backoff: 0 }, 3);
  const answer = (...picks) => picks.forEach((pick) => world.answers(pick)[0]());
  answer(1, 1);
  world.send({ type: 'signal', signal: 1 });
  answer(1, 1, 1, 2, 1);
  expect(world.records.map(({ outcome }) => outcome)).toEqual(['failed', 'recycled', 'failed']);
  expect(world.state.history.streakEnds).toEqual({ first: 1, last: 3 });
});
