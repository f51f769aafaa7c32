import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Settings } from '../../../src/config/options/options.ts';
import { readyFrom } from '../../../src/core/pool/readiness.ts';
import { foresee } from '../../../src/core/pool/foresight.ts';
import { step } from '../../../src/core/pool/step.ts';
import { someChoices, someSettings } from '../../support/arbitraries.ts';
import { read, seeded } from '../../support/settings.ts';
import { planWith, World } from '../../support/world.ts';

/** One command, outside pool mode. */
class Single extends World {
  constructor(settings: Partial<Settings>) {
    super(planWith(false, { settings }));
  }

  get process() {
    return this.slot().process;
  }

  get clearing() {
    return this.slot().clearing;
  }

  get ended() {
    return this.records.filter((record) => record !== 'fresh start');
  }

  answer(...picks: number[]) {
    for (const pick of picks) this.answers(pick)[0]?.();
  }
}

/** Lives through the choices, then stops and lets everything end. The world asserts on every effect. */
function live(settings: Settings, choices: [number, number][]) {
  const world = new Single(settings);
  for (const [which, pick] of choices) {
    const possibilities = world.possibilities(pick);
    possibilities[which % possibilities.length]?.();
  }
  world.end();
  return world;
}

function longestCountedStreak({ records, plan: { settings } }: World) {
  let [streak, longest] = [0, 0];
  for (const record of records) {
    if (record === 'fresh start') {
      streak = 0;
      continue;
    }
    const isHang = /timeout|health|before/.test(record.cause ?? '');
    if (record.outcome === 'clean' || (record.durationMs >= settings.resetAfter && !isHang)) streak = 0;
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
      const numbers = world.ended.map((record) => record.run);
      expect(numbers).toEqual(numbers.map((_, index) => index + 1));
      const { reason, exitCode } = world.finishes[0] ?? {};
      if (reason !== 'Stopped') expect(exitCode === 0).toBe(reason === 'Completed' || reason === 'ExitRule_Done');
      else if (settings.stopExitCode !== null) expect(exitCode).toBe(settings.stopExitCode);
      reasons.add(reason);
      for (const record of world.ended) causes.add(record.cause);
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

test('whenever a restart is foreseen, a clean exit leads to exactly those effects', () => {
  let foreseen = 0;
  const withoutHooks = { beforeRun: null, afterRun: null, healthCmd: null };
  fc.assert(
    fc.property(someSettings, someChoices, fc.nat(12), fc.nat(200), (settings, choices, shortRuns, later) => {
      const world = new Single({ ...settings, ...withoutHooks });
      for (let count = 0; count < shortRuns; count++) world.answer(1, 0, 1);
      for (const [which, pick] of choices) {
        const possibilities = world.possibilities(pick);
        possibilities[which % possibilities.length]?.();
        const foresight = foresee(world.state);
        if (!foresight) continue;
        const at = { now: Math.max(world.now, foresight.from) + (pick % 2) * later, wall: 0, random: 0.5 };
        const exited = step(
          world.state,
          { type: 'exited', slot: 0, run: foresight.run, exit: { exitCode: 0, signal: null } },
          at,
        );
        const tails = { stdout: 'refused', stderr: '', hooks: '' };
        const cleared = step(
          exited.state,
          { type: 'cleared', slot: 0, tails, congested: false, hadLeftovers: false },
          at,
        );
        const effects = [...exited.effects, ...cleared.effects].filter(({ type }) => !/Timer|notice/.test(type));
        expect(effects).toEqual([foresight.clear, foresight.spawn]);
        foreseen++;
      }
    }),
    seeded(600),
  );
  expect(foreseen).toBeGreaterThan(200);
});

function running(changes: Partial<Settings>) {
  const world = new Single(changes);
  world.answer(1);
  return world;
}

const timersOf = (world: World) =>
  Object.fromEntries([...world.timers, ...world.slot().timers].map(([name, { due }]) => [name, due - world.now]));

test('with no watch set, a run that has proven its release has no timer', () => {
  const world = running({});
  world.pass(10_000);
  expect(timersOf(world)).toEqual({});
});

test('a healthy job is never cut off: a stop has no deadline, and a recycle only a warning', () => {
  const [stopped, recycled] = [running({}), running({ restartOn: [1] })];
  stopped.send({ type: 'signal', signal: 15 });
  recycled.send({ type: 'signal', signal: 1 });
  expect([timersOf(stopped), timersOf(recycled)]).toEqual([{}, { 'slow-recycle': 30_000 }]);
  for (const world of [stopped, recycled]) world.answer(0);
  expect([stopped.clearing, timersOf(stopped).kill, timersOf(recycled).kill]).toEqual([true, undefined, undefined]);
});

test('a hung run, and the leftovers of a run that failed, get 30 s', () => {
  const [hung, ended] = [running({ timeout: 10 }), running({})];
  for (const now of [0, 10]) {
    hung.now = now;
    hung.slot().send({
      type: 'sampled',
      run: 1,
      sample: { printed: 0, taken: 0, pipeFull: false, heartbeat: null },
    });
  }
  ended.slot().exit({ exitCode: 3, signal: null });
  expect([timersOf(hung), timersOf(ended)]).toEqual([{ kill: 30_000 }, { kill: 30_000 }]);
});

test('jitter only ever shortens a lifetime', () => {
  const { lifetime } = timersOf(running({ maxLifetime: 1000 }));
  expect(lifetime).toBeGreaterThanOrEqual(900);
  expect(lifetime).toBeLessThan(1000);
});

/** The run has exited with this code, and its leftovers are being ended. */
function clearing(changes: Partial<Settings>, exitCode: number) {
  const world = running(changes);
  world.slot().exit({ exitCode, signal: null });
  return world;
}

test('a stop among the leftovers lifts their default deadline, and does not turn "run again" into a success', () => {
  const again = read({ file: 'rules: More:0:Restart' }).settings.rules;
  const world = clearing({ restart: 'on-failure', rules: again }, 0);
  world.send({ type: 'signal', signal: 15 });
  expect(timersOf(world)).toEqual({});
  world.answer(1);
  expect(world.finishes).toEqual([{ reason: 'Stopped', exitCode: 143 }]);
});

test('a failure ends readiness before its leftovers have gone, and a clean exit does not', () => {
  expect([readyFrom(clearing({}, 3).state), readyFrom(clearing({}, 0).state)]).toEqual([Infinity, -Infinity]);
});

test('--restart-on among the leftovers still cuts the backoff short', () => {
  const world = clearing({ restartOn: [1] }, 3);
  world.send({ type: 'signal', signal: 1 });
  world.answer(1);
  expect(world.process).toMatchObject({ run: 2 });
});

test('a recycle does not break a streak of failures', () => {
  const world = clearing({ restartOn: [1], backoff: 0 }, 3);
  world.answer(1, 1);
  world.send({ type: 'signal', signal: 1 });
  world.answer(1, 1, 1, 2, 1);
  expect(world.ended.map(({ outcome }) => outcome)).toEqual(['failed', 'recycled', 'failed']);
  expect(world.state.history.streakEnds).toEqual({ first: 1, last: 3 });
});

test('the deadline of a recycle kills the run even while a health check is going on', () => {
  const world = running({ maxLifetime: 500, jitter: 0, stopTimeout: 500, healthCmd: 'health', healthInterval: 100 });
  world.pass(1000);
  expect(world.process).toMatchObject({ asked: [15], killed: true });
});

test('time during which the container was paused does not count against a hook', () => {
  const world = new Single({ beforeRun: 'before', hookTimeout: 1000 });
  world.now = 60_000;
  world.pass(500);
  expect([...world.slot().hooks.values()]).toEqual([{ killed: false }]);
  world.pass(500);
  expect([...world.slot().hooks.values()]).toEqual([{ killed: true }]);
});

test('a hook that finishes just as its time runs out has succeeded', () => {
  const world = new Single({ beforeRun: 'before', hookTimeout: 1000 });
  world.pass(1000);
  world.answer(0);
  expect(world.process).toMatchObject({ run: 1 });
});

test('with --ready-after, the first run is ready once it has lasted that long or ended clean', () => {
  const ended = clearing({ readyAfter: 5000 }, 0);
  ended.answer(1);
  const lasting = running({ readyAfter: 5000 });
  const readiness = [4999, 1].map((ms) => lasting.pass(ms) ?? lasting.now >= readyFrom(lasting.state));
  expect([...readiness, readyFrom(ended.state)]).toEqual([false, true, -Infinity]);
});

test('a failure during an outage costs no retry, and clean runs are not checked', () => {
  const world = new Single({ maxRetries: 0, waitFor: [{ name: '/socket', path: '/socket' }] });
  const [up, down, failure] = [1, 3, 2];
  for (let outage = 0; outage < 3; outage++) {
    world.answer(up, 1, failure, down, 1, down);
    world.pass(500);
  }
  world.answer(up, 1, 0, 1);
  expect([world.process, world.slot().probe]).toMatchObject([{ run: 5 }, null]);
  world.answer(1, failure, up, 1);
  expect(world.finishes).toEqual([{ reason: 'RetriesExhausted', exitCode: 1 }]);
});

test('--restart-on among the leftovers of the last failure does not lift the cap', () => {
  const world = clearing({ restartOn: [1], maxRetries: 0 }, 3);
  world.send({ type: 'signal', signal: 1 });
  world.answer(1);
  expect(world.finishes).toEqual([{ reason: 'RetriesExhausted', exitCode: 3 }]);
});

test.for([false, true])(
  'an exit just before the SIGKILL is clean only if that hit nothing else: %s',
  (killedOthers) => {
    const world = running({ stopTimeout: 100 });
    world.signal(15);
    world.pass(100);
    world.slot().exit({ exitCode: 0, signal: null, killedOthers });
    world.answer(1);
    expect(world.finishes).toMatchObject([{ exitCode: killedOthers ? 137 : 0 }]);
  },
);
