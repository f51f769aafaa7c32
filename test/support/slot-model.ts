// A model of one instance's processes. It checks each effect as it comes, and offers the events that could follow.
import { strict as assert } from 'node:assert';
import type { Settings } from '../../src/config/options/options.ts';
import type { Program } from '../../src/config/plan/plan.ts';
import { showsActivity } from '../../src/core/instance/activity.ts';
import { AWAITED } from '../../src/core/instance/leftovers.ts';
import type { Exit, TimerName } from '../../src/core/instance/state.ts';
import type { ProcessView } from '../../src/core/instance/wrappers.ts';
import type { ActivitySample, InstanceEffect, InstanceEvent, LeftBy, Terms } from '../../src/core/protocol.ts';

const CODES = [0, 0, 1, 2, 12, 78, 143];

export type Move = () => void;

export interface Clock {
  readonly now: number;
  readonly stopped: boolean;
  onExit(slot: SlotModel, how: Exit): void;
  linger(of: LeftBy, areSpared: boolean): void;
}

export class SlotModel {
  readonly timers = new Map<TimerName, { id: number; due: number }>();
  readonly hooks = new Map<number, { killed: boolean }>();
  /** The run that has been spawned and has not exited. */
  process: {
    run: number;
    started: boolean;
    asked: number[];
    killed: boolean;
    isQuiet: boolean;
    /** What the core was last told of it. */
    sample: ActivitySample | null;
    program: Program;
    spawnedAt: number;
  } | null = null;
  readonly forwarded: number[] = [];
  /** What an inspection of its run finds. */
  views: readonly ProcessView[] = [];
  /** What a sample of its run's activity finds. */
  activity: ActivitySample = { busy: false };
  clearing = false;
  /** Those of the latest `clear`. */
  terms: Terms = AWAITED;
  congested = false;
  sampleFor: number | null = null;
  probe: number | null = null;
  /** The pool has asked its run to end for a smaller backlog. */
  mayShrink = false;
  readonly name: string;
  program: Program;
  readonly send: (event: InstanceEvent) => void;
  readonly #world: Clock;
  readonly #instance: number;
  #lastRun = 0;

  constructor(program: Program, instance: number, world: Clock, send: (event: InstanceEvent) => void) {
    this.name = `${program.name}:${instance}`;
    this.program = program;
    this.send = send;
    this.#world = world;
    this.#instance = instance;
  }

  get settings(): Settings {
    return this.program.settings;
  }

  get isEmpty(): boolean {
    return !this.process && !this.clearing && [...this.hooks.values()].every(({ killed }) => killed);
  }

  accept(effect: InstanceEffect): void {
    const { stopped, now } = this.#world;
    switch (effect.type) {
      case 'open':
        return assert.fail('a slot that is opened twice');
      case 'adopt':
        assert.ok(this.isEmpty, 'another program while something is alive');
        this.program = effect.program;
        return;
      case 'close':
        return assert.ok(this.isEmpty && this.timers.size === 0, 'a slot that is closed while in use');
      case 'spawn':
        assert.ok(!stopped, 'a spawn after a stop');
        assert.ok(this.isEmpty, 'a spawn while something is alive');
        this.mayShrink = false;
        this.activity = { busy: false };
        this.#lastRun = effect.run;
        this.process = {
          run: effect.run,
          started: false,
          asked: [],
          killed: false,
          isQuiet: false,
          sample: null,
          program: this.program,
          spawnedAt: now,
        };
        return;
      case 'startHook':
        assert.ok(!stopped || effect.command === 'after', 'a before-run or a check after a stop');
        assert.ok(
          [...this.hooks.values()].every(({ killed }) => killed),
          'two hooks at once',
        );
        assert.equal(
          Boolean(this.process),
          effect.command === 'health' || effect.command === 'ready',
          'a hook at the wrong time',
        );
        return void this.hooks.set(effect.id, { killed: false });
      case 'signalHook':
        return effect.signal === 9 ? void this.hooks.set(effect.id, { killed: true }) : undefined;
      case 'signal':
        assert.ok(this.process, 'a signal with no run to take it');
        return void (effect.wake ? this.process.asked : this.forwarded).push(effect.signal);
      case 'kill':
        if (this.process) this.process.killed = true;
        return;
      case 'quiet':
        assert.ok(this.process, 'a quiet with no run to take it');
        this.process.isQuiet = this.activity.busy !== null;
        return this.process.isQuiet ? undefined : this.send({ type: 'quietFailed', run: effect.run });
      case 'clear':
        assert.ok(!this.process && !this.clearing, 'clearing at the wrong time');
        this.clearing = true;
        this.terms = effect.terms;
        return;
      case 'sample':
        this.sampleFor = effect.run;
        return;
      case 'inspect':
        return effect.afterMs === 0
          ? this.send({ type: 'inspected', run: effect.run, question: effect.question, processes: this.views })
          : undefined;
      case 'probe':
        this.probe = effect.id;
        return;
      case 'setTimer':
        assert.ok(effect.ms >= 0 && Number.isFinite(effect.ms), `a timer of ${effect.ms} ms`);
        return void this.timers.set(effect.name, { id: effect.id, due: now + effect.ms });
      case 'clearTimer':
        return void this.timers.delete(effect.name);
      default:
        return effect satisfies never;
    }
  }

  /** What must hold whenever the core has had its say. */
  check(): void {
    const { process, settings, timers } = this;
    // A run that a smaller backlog drains has none.
    const hasDeadline =
      !this.mayShrink && process && process.asked.length > 0 && settings.stopTimeout !== null && !process.killed;
    assert.ok(!hasDeadline || timers.has('kill'), 'a run that was asked to end has lost its deadline');
  }

  exit(how: Exit): void {
    const run = this.process?.run ?? 0;
    this.#world.onExit(this, how);
    this.process = null;
    this.send({ type: 'exited', run, exit: how });
  }

  /** Ends the `clear`, with leftovers that go on. */
  linger(): void {
    this.#world.linger(
      { program: this.program, instance: this.#instance, run: this.#lastRun },
      this.terms.spares !== 'none',
    );
    this.clearing = false;
    this.send({ type: 'cleared', tails: { stdout: '', stderr: '', hooks: '' }, congested: false, hadLeftovers: true });
  }

  /** What the things that the core has set going may do next. `pick` decides the details. */
  answers(pick: number): Move[] {
    const exitCode = CODES[pick % CODES.length] ?? 0;
    const { process, probe } = this;
    const answers: Move[] = [];
    if (process?.started) {
      const oom = pick % 4 === 0 ? { limit: 100 } : undefined;
      answers.push(
        () => this.exit({ exitCode, signal: null }),
        () => this.exit({ exitCode: 137, signal: 9, oom }),
      );
    } else if (process) {
      const startError = { message: 'no', transient: pick % 2 === 0 };
      answers.push(() => {
        if (pick % 11 === 0) return this.exit({ exitCode: 127, signal: null, startError });
        process.started = true;
        this.send({ type: 'started', run: process.run });
      });
    }
    if (this.clearing) {
      answers.push(() => {
        this.clearing = false;
        this.congested = pick % 13 === 0;
        const tails = { stdout: pick % 3 ? '' : 'refused', stderr: '', hooks: '' };
        this.send({ type: 'cleared', tails, congested: this.congested, hadLeftovers: pick % 6 === 0 });
      });
    }
    for (const [id, { killed }] of this.hooks) {
      answers.push(
        () =>
          this.hooks.delete(id) && this.send({ type: 'hookEnded', id, exitCode: killed && pick % 3 ? 137 : exitCode }),
      );
    }
    if (probe !== null) {
      answers.push(() => {
        this.probe = null;
        this.send({ type: 'probed', id: probe, down: pick % 3 === 0 ? ['redis:6379'] : [] });
      });
    }
    return answers;
  }

  /** A keeper that is killed fails what it was starting, and its hooks. A run that has started goes on. */
  loseKeeper(): void {
    for (const id of this.hooks.keys()) if (this.hooks.delete(id)) this.send({ type: 'hookEnded', id, exitCode: 137 });
    const startError = { message: 'its keeper was killed', transient: true };
    if (this.process?.started === false) this.exit({ exitCode: 126, signal: null, startError });
  }

  /** All that could happen next, but for its timers. */
  possibilities(pick: number): Move[] {
    // A run that could exit at every step would seldom live to be watched.
    const answers = this.answers(pick).slice(this.process?.started && pick % 5 > 0 ? 2 : 0);
    const all = [...answers, ...answers];
    const run = this.sampleFor;
    const sample = { printed: pick % 2, taken: 0, pipeFull: pick % 9 === 0, heartbeat: null };
    if (run !== null) all.push(() => this.send({ type: 'sampled', run, sample }));
    const { process } = this;
    if (process && showsActivity(process.program))
      all.push(() => (this.activity = { busy: [true, true, false, null][pick % 4] ?? null, isQuiet: process.isQuiet }));
    const { sparedLingerAfterMs, askedLingerAfterMs } = this.terms;
    if (this.clearing && (sparedLingerAfterMs ?? askedLingerAfterMs) !== null) all.push(() => this.linger());
    if (pick % 7 === 0) all.push(() => this.loseKeeper());
    if (this.congested) all.push(() => this.send({ type: 'uncongested' }));
    return all;
  }
}
