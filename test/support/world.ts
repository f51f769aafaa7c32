// A model of everything outside the core. An effect that it does not know fails to compile.
import { strict as assert } from 'node:assert';
import type { Plan } from '../../src/config/plan/plan.ts';
import type { ControlCommand, Reply } from '../../src/core/control.ts';
import { comingResultOf, type Instance } from '../../src/core/instance/instance.ts';
import type { Exit, Result, RunRecord } from '../../src/core/instance/state.ts';
import { isCleanCode } from '../../src/core/instance/verdict.ts';
import type { Notice } from '../../src/core/notices.ts';
import { needsEveryReading, slotsToSample } from '../../src/core/pool/activity.ts';
import { initialState, type Pool } from '../../src/core/pool/state.ts';
import { step } from '../../src/core/pool/step.ts';
import type { Effect, Event, LeftBy, Pause, PoolTimerName, Success } from '../../src/core/protocol.ts';
import { planWith, type ProgramChanges } from './plans.ts';
import { type Move, SlotModel } from './slot-model.ts';
import { settle } from './world-steps.ts';

export { planWith, type ProgramChanges, SIDEKIQ } from './plans.ts';
export { asked, exit, settle, statusIn } from './world-steps.ts';

function deepFreeze<T>(value: T): T {
  if (typeof value === 'object' && value && !Object.isFrozen(value))
    Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

/** A restart has come after the end of the last run, which was to be the last of all. */
function startsAfresh(before: Instance, after: Instance | null | undefined): boolean {
  const isRestarted = before.run !== null && before.run.generation < before.trial.generation;
  return (comingResultOf(before) !== null || isRestarted) && after?.streak.runs === 0;
}

export class World {
  state: Readonly<Pool>;
  now = 0;
  stopped = false;
  /** What each run uses, by slot, when memory is sampled. */
  memoryOf: (slot: number) => number = () => 0;
  readonly slots = new Map<number, SlotModel>();
  readonly timers = new Map<PoolTimerName, { id: number; due: number }>();
  readonly spawned: number[] = [];
  readonly records: (RunRecord | 'fresh start')[] = [];
  readonly notices: Notice[] = [];
  readonly replies = new Map<number, Reply[]>();
  /** By run. */
  readonly lingering = new Map<number, LeftBy>();
  readonly endsOfLingering: Extract<Effect, { type: 'endLingering' }>[] = [];
  readonly finishes: Result[] = [];
  /** The backlogs and schedules that are being watched, as `SOURCE NAME`. */
  readonly watchers = new Set<string>();
  /** The programs of which some run has lasted as long as it must, or has ended well. */
  readonly mayHaveWorked = new Set<string>();
  /** Called with each reply, in the state in which it is given. */
  onReply: (id: number, reply: Reply) => void = () => {};
  readonly #readings = new Map<string, number | null>();
  readonly #delivered: Event[] = [];
  readonly #queue: Event[] = [];

  constructor(plan: Plan, pauses: readonly Pause[] = [], rememberedSuccess: Success | null = null) {
    this.state = initialState(plan);
    this.send({ type: 'begin', rememberedSuccess, pauses });
  }

  get plan(): Plan {
    return this.state.plan;
  }

  slot(index: number = 0): SlotModel {
    const slot = this.slots.get(index);
    assert.ok(slot, `slot ${index} is not open`);
    return slot;
  }

  /** As in the runtime, an event that an effect causes waits until that step is over. */
  send(event: Event): void {
    if (this.#queue.push(event) > 1) return;
    for (let next = this.#queue[0]; next; this.#queue.shift(), next = this.#queue[0]) this.#apply(next);
    for (const slot of this.slots.values()) slot.check();
  }

  signal(signal: number): void {
    this.send({ type: 'signal', signal });
  }

  /** As the runtime does it, with a sample of the program's runs first. */
  read(program: string, jobs: number | null): void {
    this.sampleActivity(slotsToSample(this.state, ({ name }) => name.program === program));
    this.send({ type: 'backlogRead', program, jobs });
  }

  sampleActivity(slots: readonly number[]): void {
    const runs = slots.map((slot) => ({ ...this.slot(slot).activity, slot, run: this.slot(slot).process?.run ?? 0 }));
    if (runs.length > 0) this.send({ type: 'activitySampled', runs });
  }

  #note(event: Event): void {
    if (event.type === 'backlogRead') this.#readings.set(event.program, event.jobs);
    for (const { slot, run, ...sample } of event.type === 'activitySampled' ? event.runs : []) {
      const process = this.slots.get(slot)?.process;
      if (process?.run !== run) continue;
      if (process.sample?.busy && sample.busy === false) this.mayHaveWorked.add(process.program.name);
      process.sample = sample;
    }
  }

  /** A shrink never ends a run that is known to be busy. A number above a reloaded MAX must go all the same. */
  #onShrink({ process, name, program }: SlotModel): void {
    const most = this.plan.programs.find((each) => each.name === program.name)?.range?.max ?? 0;
    assert.ok(!process?.sample?.busy || Number(name.split(':')[1]) >= most, `a shrink ends ${name}, which is busy`);
  }

  /** Returns the replies, a list that grows. */
  command(command: ControlCommand): readonly Reply[] {
    const id = this.replies.size + 1;
    const replies: Reply[] = [];
    this.replies.set(id, replies);
    this.send({ type: 'command', id, command, obstacle: null });
    return replies;
  }

  #apply(event: Event): void {
    const { stopOn, rewrite } = this.plan.settings;
    const meansStop = (signal: number): boolean =>
      stopOn.includes(signal) && !rewrite.some(({ from, to }) => from === signal && to === 0);
    if (event.type === 'internalError' || (event.type === 'signal' && meansStop(event.signal))) this.stopped = true;
    for (const { process } of this.slots.values())
      if (process && this.#hasLasted(process)) this.mayHaveWorked.add(process.program.name);
    this.#note(event);
    const [before] = this.state.instances;
    const at = { now: this.now, wall: 1.7e12 + this.now, random: (this.#delivered.length * 0.37) % 1 };
    // Frozen, so that a core that changed its input would throw.
    const { state, effects } = step(deepFreeze(this.state), deepFreeze(event), at);
    this.state = state;
    this.#delivered.push(event);
    for (const effect of effects) this.#accept(effect);
    if (before && startsAfresh(before, state.instances[0])) this.records.push('fresh start');
    for (const effect of effects) if (effect.type === 'reply') this.onReply(effect.id, effect.reply);
    this.stopped ||= state.stop !== null;
  }

  linger(of: LeftBy, areSpared: boolean): void {
    this.lingering.set(of.run, of);
    this.send({ type: 'lingering', of, areSpared, processes: [] });
  }

  endLingering(run: number): void {
    const of = this.lingering.get(run);
    if (this.lingering.delete(run) && of) this.send({ type: 'lingeringEnded', of });
  }

  onExit({ process, settings }: SlotModel, { exitCode }: Exit): void {
    if (process && (this.#hasLasted(process) || isCleanCode(settings, exitCode)))
      this.mayHaveWorked.add(process.program.name);
  }

  #hasLasted({ program: { settings }, spawnedAt }: NonNullable<SlotModel['process']>): boolean {
    const { readyAfter, readyCmd, maxLifetime, jitter } = settings;
    const mustLast = readyAfter ?? (readyCmd === null ? 10_000 : 0);
    return this.now - spawnedAt >= Math.min(mustLast, (maxLifetime ?? Infinity) * (1 - jitter / 100) - 1);
  }

  #accept(effect: Effect): void {
    if (effect.type !== 'notice' && effect.type !== 'reply')
      assert.equal(this.finishes.length, 0, `${effect.type} after the finish`);
    switch (effect.type) {
      case 'setPoolTimer':
        assert.ok(effect.ms >= 0 && Number.isFinite(effect.ms), `a timer of ${effect.ms} ms`);
        return void this.timers.set(effect.name, { id: effect.id, due: this.now + effect.ms });
      case 'watch':
        return void this.watchers[effect.program ? 'add' : 'delete'](`${effect.source} ${effect.name}`);
      case 'endLingering':
        assert.ok(this.lingering.has(effect.run), 'an end to what does not linger');
        return void this.endsOfLingering.push(effect);
      case 'clearPoolTimer':
        return void this.timers.delete(effect.name);
      case 'sampleMemory': {
        const runs = effect.slots.map((slot) => ({ slot, bytes: this.memoryOf(slot) }));
        return this.send({ type: 'memorySampled', sample: { exact: effect.exact, runs, limit: 1000, overhead: 0 } });
      }
      case 'sampleActivity':
        return this.sampleActivity(effect.slots);
      case 'notice':
        if (effect.notice.event === 'run.recycling' && effect.notice.cause === 'backlog')
          this.#onShrink(this.slot(effect.origin?.slot));
        if (effect.notice.event === 'run.ended') this.#onRunEnded(effect.notice.record);
        if (effect.notice.event === 'run.recycling')
          this.slot(effect.origin?.slot).mayShrink = effect.notice.cause === 'backlog';
        return void this.notices.push(effect.notice);
      case 'reply':
        return void this.replies.get(effect.id)?.push(effect.reply);
      case 'finish':
        assert.ok(
          [...this.slots.values()].every(({ isEmpty }) => isEmpty),
          'a finish while something is alive',
        );
        assert.equal(this.lingering.size, 0, 'a finish while something lingers');
        assert.equal(this.#allTimers().length, 0, 'a finish with a timer left');
        assert.equal(this.watchers.size, 0, 'a finish with a watcher left');
        return void this.finishes.push(effect.result);
      default:
        return this.#acceptForSlot(effect);
    }
  }

  #onRunEnded(record: RunRecord): void {
    this.records.push(record);
    if (record.outcome === 'clean') this.mayHaveWorked.add(record.program ?? 'p0');
  }

  #acceptForSlot(effect: Extract<Effect, { slot: number }>): void {
    const { slot } = effect;
    if (effect.type === 'open' && !this.slots.has(slot)) {
      return void this.slots.set(
        slot,
        new SlotModel(effect.program, effect.instance, this, (event) => this.send({ ...event, slot })),
      );
    }
    this.slot(slot).accept(effect);
    if (effect.type === 'spawn') this.spawned.push(effect.run);
    if (effect.type === 'close') this.slots.delete(slot);
  }

  #allTimers(): readonly { readonly due: number; readonly event: Event }[] {
    const ofPool = [...this.timers].map(([name, { id, due }]) => ({
      due,
      event: { type: 'poolTimer', name, id } as const,
    }));
    const ofSlots = [...this.slots].flatMap(([slot, { timers }]) =>
      [...timers].map(([name, { id, due }]) => ({ due, event: { type: 'timer', slot, name, id } as const })),
    );
    return [...ofPool, ...ofSlots];
  }

  /** Lets time pass, with each timer firing when it is due. `each` is called after every one. */
  pass(ms: number, each: () => void = () => {}): void {
    const until = this.now + ms;
    for (;;) {
      const [next] = this.#allTimers().toSorted((one, other) => one.due - other.due);
      if (!next || next.due > until) break;
      this.now = Math.max(this.now, next.due);
      this.send(next.event);
      each();
    }
    this.now = until;
    for (const [program, jobs] of this.#readings) if (needsEveryReading(this.state, program)) this.read(program, jobs);
  }

  answers(pick: number): Move[] {
    const ends = [...this.lingering.keys()].map((run) => () => this.endLingering(run));
    return [...[...this.slots.values()].flatMap((slot) => slot.answers(pick)), ...ends];
  }

  /** All that could happen next, signals and stale events included. */
  possibilities(pick: number): Move[] {
    const all = [...this.slots.values()].flatMap((slot) => slot.possibilities(pick));
    all.push(() => (this.now += pick % 700));
    for (const run of this.lingering.keys()) all.push(() => this.endLingering(run));
    for (const { due, event } of this.#allTimers()) {
      all.push(() => {
        this.now = Math.max(this.now, due);
        this.memoryOf = (slot) => (pick * (slot + 1)) % 400;
        this.send(event);
      });
    }
    for (const [source, program = ''] of [...this.watchers].map((each) => each.split(' '))) {
      const jobs = [0, 0, 1, 2, 9, null][pick % 6] ?? null;
      all.push(() => (source === 'backlog' ? this.read(program, jobs) : this.send({ type: 'due', program })));
    }
    const rare: Event =
      pick % 97 === 0 ? { type: 'internalError', message: 'bug' } : { type: 'signal', signal: pick % 2 ? 15 : 2 };
    all.push(() => this.send(pick % 19 === 0 ? rare : { type: 'signal', signal: pick % 4 ? 10 : 1 }));
    const stale = this.#delivered[pick % this.#delivered.length];
    const isOfLiveRun =
      stale && 'run' in stale && [...this.slots.values()].some(({ process }) => process?.run === stale.run);
    if (
      stale &&
      !isOfLiveRun &&
      ['timer', 'poolTimer', 'started', 'exited', 'hookEnded', 'probed', 'begin'].includes(stale.type)
    ) {
      all.push(() => this.send(stale));
    }
    return all;
  }

  /** Stops, and lets everything end. */
  end(): void {
    this.signal(15);
    for (let steps = 0; steps < 20 * this.slots.size || this.lingering.size > 0; steps++) this.answers(1)[0]?.();
  }
}

export const running = (...programs: ProgramChanges[]): World => settle(new World(planWith(true, ...programs)));

/** A pool whose first runs have lasted long enough to prove their releases. */
export function proven(...programs: ProgramChanges[]): World {
  const world = running(...programs);
  world.pass(10_000);
  return world;
}
