// A model of everything outside the core. An effect that it does not know fails to compile.
import { strict as assert } from 'node:assert';
import type { Settings } from '../../src/config/options/options.ts';
import type { Plan, Program } from '../../src/config/plan/plan.ts';
import type { ControlCommand, Reply } from '../../src/core/control.ts';
import type { Result, RunRecord } from '../../src/core/instance/state.ts';
import type { Notice } from '../../src/core/notices.ts';
import { initialState, type Pool } from '../../src/core/pool/state.ts';
import { step } from '../../src/core/pool/step.ts';
import type { Effect, Event, Pause, PoolTimerName } from '../../src/core/protocol.ts';
import type { Status } from '../../src/report/status.ts';
import { statusOf } from '../../src/report/status-of-pool.ts';
import { DEFAULTS, planOf } from './settings.ts';
import { type Move, SlotModel } from './slot-model.ts';

const { plan: SINGLE } = planOf({ words: ['worker'] });

export type ProgramChanges = Partial<Omit<Program, 'settings'>> & { readonly settings?: Partial<Settings> };

/** The programs are called p0, p1 and so on. The first one's settings are the supervisor's too. */
export function planWith(isPool: boolean, ...changes: readonly ProgramChanges[]): Plan {
  const [main] = SINGLE.programs;
  assert.ok(main);
  const programs = changes.map((each, index) => ({
    ...main,
    name: `p${index}`,
    ...each,
    settings: { ...DEFAULTS, ...each.settings },
  }));
  return { ...SINGLE, isPool, programs, settings: programs[0]?.settings ?? DEFAULTS };
}

function deepFreeze<T>(value: T): T {
  if (typeof value === 'object' && value && !Object.isFrozen(value))
    Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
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
  readonly finishes: Result[] = [];
  /** The backlogs and schedules that are being followed, as `FEED NAME`. */
  readonly feeds = new Set<string>();
  /** Called with each reply, in the state in which it is given. */
  onReply: (id: number, reply: Reply) => void = () => {};
  readonly #delivered: Event[] = [];
  readonly #queue: Event[] = [];

  constructor(plan: Plan, pauses: readonly Pause[] = [], rememberedSuccess: Result | null = null) {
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
    const wasHeld = this.state.instances[0]?.phase.name === 'held';
    const at = { now: this.now, wall: 1.7e12 + this.now, random: (this.#delivered.length * 0.37) % 1 };
    // Frozen, so that a core that changed its input would throw.
    const { state, effects } = step(deepFreeze(this.state), deepFreeze(event), at);
    this.state = state;
    if (wasHeld && state.instances[0]?.phase.name !== 'held') this.records.push('fresh start');
    this.#delivered.push(event);
    for (const effect of effects) this.#accept(effect);
    for (const effect of effects) if (effect.type === 'reply') this.onReply(effect.id, effect.reply);
    this.stopped ||= state.stop !== null;
  }

  #accept(effect: Effect): void {
    if (effect.type !== 'notice' && effect.type !== 'reply')
      assert.equal(this.finishes.length, 0, `${effect.type} after the finish`);
    switch (effect.type) {
      case 'setPoolTimer':
        assert.ok(effect.ms >= 0 && Number.isFinite(effect.ms), `a timer of ${effect.ms} ms`);
        return void this.timers.set(effect.name, { id: effect.id, due: this.now + effect.ms });
      case 'follow':
        return void this.feeds[effect.program ? 'add' : 'delete'](`${effect.feed} ${effect.name}`);
      case 'clearPoolTimer':
        return void this.timers.delete(effect.name);
      case 'sampleMemory': {
        const runs = effect.slots.map((slot) => ({ slot, bytes: this.memoryOf(slot) }));
        return this.send({ type: 'memorySampled', sample: { exact: effect.exact, runs, limit: 1000, overhead: 0 } });
      }
      case 'notice':
        if (effect.notice.event === 'run.ended') this.records.push(effect.notice.record);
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
        assert.equal(this.#allTimers().length, 0, 'a finish with a timer left');
        assert.equal(this.feeds.size, 0, 'a finish with a feed left');
        return void this.finishes.push(effect.result);
      default:
        return this.#acceptForSlot(effect);
    }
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
  }

  answers(pick: number): Move[] {
    return [...this.slots.values()].flatMap((slot) => slot.answers(pick));
  }

  /** All that could happen next, signals and stale events included. */
  possibilities(pick: number): Move[] {
    const all = [...this.slots.values()].flatMap((slot) => slot.possibilities(pick));
    all.push(() => (this.now += pick % 700));
    for (const { due, event } of this.#allTimers()) {
      all.push(() => {
        this.now = Math.max(this.now, due);
        this.memoryOf = (slot) => (pick * (slot + 1)) % 400;
        this.send(event);
      });
    }
    for (const [feed, program = ''] of [...this.feeds].map((each) => each.split(' '))) {
      const jobs = [0, 0, 1, 2, 9, null][pick % 6] ?? null;
      all.push(() => this.send(feed === 'backlog' ? { type: 'backlogRead', program, jobs } : { type: 'due', program }));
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
    for (let steps = 0; steps < 20 * this.slots.size; steps++) this.answers(1)[0]?.();
  }
}

/** Lets every spawn succeed, and every run's leftovers go. */
export function settle(world: World): World {
  for (let round = 0; round < 6; round++)
    for (const slot of world.slots.values()) if (!slot.process?.started) slot.answers(1)[0]?.();
  return world;
}

export function exit(world: World, slot: number, exitCode: number): World {
  world.slot(slot).exit({ exitCode, signal: null });
  return settle(world);
}

export const running = (...programs: ProgramChanges[]): World => settle(new World(planWith(true, ...programs)));

/** The slots whose run has been asked to end. */
export const asked = (world: World): number[] =>
  [...world.slots].flatMap(([index, { process }]) => (process?.asked.length ? index : []));

export const statusIn = (world: World): Status =>
  statusOf(world.state, { now: world.now, wall: 0, random: 0 }, { ofSlot: () => ({ pid: null, memoryBytes: null }) });
