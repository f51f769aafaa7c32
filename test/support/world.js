// A model of everything outside the core. It checks each effect as it comes, and offers the events that could follow.
import { strict as assert } from 'node:assert';
import { initialState } from '../../src/core/instance/state.ts';
import { step } from '../../src/core/step.ts';

const CODES = [0, 0, 1, 2, 12, 78, 143];

function deepFreeze(value) {
  if (typeof value === 'object' && value && !Object.isFrozen(value))
    Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

export class World {
  state = initialState();
  now = 0;
  timers = new Map();
  hooks = new Map();
  /** The run that has been spawned and has not exited. */
  process = null;
  clearing = false;
  sampleFor = null;
  congested = false;
  stopped = false;
  records = [];
  finishes = [];
  delivered = [];

  constructor(settings) {
    this.settings = settings;
  }

  send(event) {
    const { stopOn, rewrite } = this.settings;
    const isDropped = rewrite.some(({ from, to }) => from === event.signal && to === 0);
    if (event.type === 'internalError' || (event.type === 'signal' && stopOn.includes(event.signal) && !isDropped))
      this.stopped = true;
    const wasHeld = this.state.phase.name === 'held';
    const at = { now: this.now, wall: 1.7e12 + this.now, random: (this.delivered.length * 0.37) % 1 };
    // Frozen, so that a core that changed its input would throw.
    const { state, effects } = step(this.settings, deepFreeze(this.state), deepFreeze(event), at);
    this.state = state;
    if (wasHeld && state.phase.name !== 'held') this.records.push('fresh start');
    this.delivered.push(event);
    for (const effect of effects) this.#accept(effect);
  }

  #accept(effect) {
    if (effect.type !== 'notice') assert.equal(this.finishes.length, 0, `${effect.type} after the finish`);
    const liveHooks = [...this.hooks.values()].filter(({ killed }) => !killed);
    switch (effect.type) {
      case 'spawn':
        assert.ok(!this.stopped, 'a spawn after a stop');
        assert.ok(!this.process && !this.clearing && liveHooks.length === 0, 'a spawn while something is alive');
        this.process = { run: effect.run, started: false };
        break;
      case 'startHook':
        assert.ok(!this.stopped || effect.command === 'after', 'a hook other than after-run after a stop');
        assert.equal(liveHooks.length, 0, 'two hooks at once');
        assert.equal(Boolean(this.process), effect.command === 'health', 'a hook at the wrong time');
        this.hooks.set(effect.id, { killed: false });
        break;
      case 'signalHook':
        if (effect.signal === 9) this.hooks.get(effect.id).killed = true;
        break;
      case 'signal':
        assert.ok(this.process, 'a signal with no run to take it');
        break;
      case 'clear':
        assert.ok(!this.process && !this.clearing, 'clearing at the wrong time');
        this.clearing = true;
        break;
      case 'sample':
        this.sampleFor = effect;
        break;
      case 'setTimer':
        assert.ok(effect.ms >= 0 && Number.isFinite(effect.ms), `a timer of ${effect.ms} ms`);
        this.timers.set(effect.name, { id: effect.id, due: this.now + effect.ms });
        break;
      case 'clearTimer':
        this.timers.delete(effect.name);
        break;
      case 'notice':
        if (effect.notice.event === 'run.ended') this.records.push(effect.notice.record);
        break;
      case 'finish':
        assert.ok(!this.process && !this.clearing && liveHooks.length === 0, 'a finish while something is alive');
        assert.equal(this.timers.size, 0, 'a finish with a timer left');
        this.finishes.push(effect.result);
        break;
    }
  }

  /** What the things that the core has set going may do next. `pick` decides the details. */
  answers(pick) {
    const exitCode = CODES[pick % CODES.length];
    const answers = [];
    const exit = (how) => () => {
      const { run } = this.process;
      this.process = null;
      this.send({ type: 'exited', run, exit: how });
    };
    if (this.process?.started) {
      answers.push(exit({ exitCode, signal: null }), exit({ exitCode: 137, signal: 9 }));
    } else if (this.process) {
      const start = () => this.send({ type: 'started', run: Object.assign(this.process, { started: true }).run });
      const startError = { message: 'no', transient: pick % 2 === 0 };
      answers.push(pick % 11 === 0 ? exit({ exitCode: 127, signal: null, startError }) : start);
    }
    if (this.clearing) {
      answers.push(() => {
        this.clearing = false;
        this.congested = pick % 13 === 0;
        this.send({
          type: 'cleared',
          tails: { stdout: pick % 3 ? '' : 'refused', stderr: '', hooks: '' },
          congested: this.congested,
        });
      });
    }
    for (const id of this.hooks.keys()) {
      answers.push(() => this.hooks.delete(id) && this.send({ type: 'hookEnded', id, exitCode }));
    }
    return answers;
  }

  /** All that could happen next, signals and stale events included. */
  possibilities(pick) {
    // A run that could exit at every step would seldom live to be watched.
    const exits = this.process?.started && pick % 5 > 0 ? 2 : 0;
    const answers = this.answers(pick).slice(exits);
    const all = [...answers, ...answers, () => (this.now += pick % 700)];
    for (const [name, { id, due }] of this.timers) {
      all.push(() => {
        this.now = Math.max(this.now, due);
        this.send({ type: 'timer', name, id });
      });
    }
    if (this.sampleFor) {
      const { run, memory } = this.sampleFor;
      const sample = {
        printed: pick % 2,
        taken: 0,
        pipeFull: pick % 9 === 0,
        heartbeat: null,
        memory: memory ? { used: pick % 200, limit: 100 } : null,
      };
      all.push(() => this.send({ type: 'sampled', run, sample }));
    }
    if (this.congested) all.push(() => this.send({ type: 'uncongested' }));
    const rare =
      pick % 97 === 0 ? { type: 'internalError', message: 'bug' } : { type: 'signal', signal: pick % 2 ? 15 : 2 };
    all.push(() => this.send(pick % 19 === 0 ? rare : { type: 'signal', signal: pick % 4 ? 10 : 1 }));
    const stale = this.delivered[pick % this.delivered.length];
    if (
      stale &&
      ['timer', 'started', 'exited', 'hookEnded', 'begin'].includes(stale.type) &&
      stale.run !== this.process?.run
    ) {
      all.push(() => this.send(stale));
    }
    return all;
  }
}
