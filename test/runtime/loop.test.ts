// The loop and the reporter, with ports that only note what they are asked.
import { expect, onTestFinished, test, vi } from 'vitest';
import type { Settings } from '../../src/config/options/options.ts';
import type { Reply } from '../../src/core/control.ts';
import { NO_TAILS } from '../../src/core/instance/state.ts';
import { initialState } from '../../src/core/pool/state.ts';
import type { Event, InstanceEvent } from '../../src/core/protocol.ts';
import { Loop } from '../../src/runtime/loop.ts';
import type { Channel, Output } from '../../src/runtime/output-port.ts';
import type { Processes, Sensors } from '../../src/runtime/ports.ts';
import { Reporter } from '../../src/runtime/reporter.ts';
import type { Slot } from '../../src/runtime/slot.ts';
import { planWith } from '../support/world.ts';

function started(settings: Partial<Settings> = {}, takenSignal: number | null = null) {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const calls: string[] = [];
  const world = { pending: [] as Event[], congested: false, unsaved: null as string | null, spawnThrows: false };
  let send: (event: InstanceEvent) => void = () => {};
  const channel = {
    paused: true,
    pause: () => ({ tails: NO_TAILS, congested: world.congested }),
    resume() {},
    whenUncongested() {},
  };
  const output = {
    open: () => channel as unknown as Channel,
    whenDelivered: (done: () => void) => done(),
    readerProgress: () => 0,
  };
  const processes: Pick<Processes, 'open' | 'takePendingEvents'> = {
    takePendingEvents: () => world.pending.splice(0),
    open(setup) {
      send = setup.send;
      const spawn = (run: number) => {
        if (world.spawnThrows) throw new Error('broken');
        calls.push(`spawn ${run}`);
        send({ type: 'started', run });
      };
      const clear = (_signal: unknown, _terms: unknown, done: (had: boolean) => void) => done(calls.push('clear') < 0);
      return {
        pid: null,
        spawn,
        clear,
        signal: (signal) => void calls.push(`signal ${signal}`),
        kill() {},
        startHook() {},
        signalHook() {},
        members: () => [],
        close() {},
      };
    },
  };
  const slots = new Map<number, Slot>();
  const reporter = new Reporter(slots, {
    log: () => {},
    archive: {
      openLog: () => null,
      closeLog() {},
      prune() {},
      tmpfsBytes: () => 0,
      save: ({ pauses }) => (calls.push(pauses.length > 0 ? 'save paused' : 'save') ? world.unsaved : null),
    },
    terminationFile: null,
    hideSecrets: (text) => text,
    introduce() {},
    subjectOf: (plan) => ({ plan, commandNames: ['worker'] }),
    onNotice: () => {},
    onTold: () => {},
  });
  const loop = new Loop(initialState(planWith(false, { settings })), {
    processes: processes as Processes,
    output: output as unknown as Output,
    sensors: {} as Sensors,
    reporter,
    slots,
    obstacleTo: () => null,
    watch: () => {},
    extension: () => ({ onSignal: (signal) => signal === takenSignal, attach: () => null }),
    onIdle: () => {},
    exit: (code) => void calls.push(`exit ${code}`),
  });
  loop.send({ type: 'begin', rememberedSuccess: null, pauses: [] });
  calls.length = 0;
  const exit = (run: number, exitCode: number) => send({ type: 'exited', run, exit: { exitCode, signal: null } });
  return { loop, calls, world, exit, acts: () => calls.filter((call) => !call.startsWith('save')) };
}

test('each clean exit clears once and spawns once', () => {
  const { exit, acts, loop } = started();
  for (const run of [1, 2]) exit(run, 0);
  expect([acts(), loop.state.totals.clean]).toEqual([['clear', 'spawn 2', 'clear', 'spawn 3'], 2]);
});

test('a stop that has arrived, but has not been read, beats the next run', () => {
  const { exit, acts, world } = started();
  world.pending.push({ type: 'signal', signal: 15 });
  exit(1, 0);
  expect(acts().filter((call) => !call.startsWith('signal'))).toEqual(['clear', 'exit 0']);
});

test('neither a failure nor a congested output is followed by a run at once', () => {
  const [failed, congested] = [started(), started()];
  congested.world.congested = true;
  failed.exit(1, 3);
  congested.exit(1, 0);
  expect([failed.acts(), congested.acts()]).toEqual([['clear'], ['clear']]);
});

test('a pause is saved before it is accepted, and says so when it could not be', () => {
  const { loop, calls, world } = started();
  const replies: Reply[] = [];
  world.unsaved = 'the disk is full';
  loop.command({ name: 'pause', targets: [] }, (reply) => calls.push(reply.kind) && replies.push(reply));
  expect([calls.slice(0, 3), replies]).toMatchObject([
    ['signal 15', 'save paused', 'accepted'],
    [{ unsaved: 'the disk is full' }],
  ]);
});

test('a signal that an extension takes never reaches the run, however it arrives', () => {
  const { loop, acts, world } = started({}, 12);
  loop.receive({ type: 'signal', signal: 12 });
  world.pending.push({ type: 'signal', signal: 12 }, { type: 'signal', signal: 10 });
  loop.command({ name: 'signal', signal: 1, targets: [] }, () => {});
  expect(acts()).toEqual(['signal 10', 'signal 1']);
});

test('a port that throws ends in an orderly exit with 125', () => {
  const { exit, acts, world } = started();
  world.spawnThrows = true;
  exit(1, 0);
  expect(acts().at(-1)).toBe('exit 125');
});
