// The one event queue. Events go through the core one at a time, and its effects are carried out here.
import type { Settings } from '../config/options.ts';
import { SIGTERM } from '../config/signals.ts';
import type { Effect, Event, Notice } from '../core/protocol.ts';
import { NO_TAILS, type Result, type State } from '../core/instance/state.ts';
import { step } from '../core/step.ts';
import { EXIT_OWN_FAULT } from '../core/instance/verdict.ts';
import { moment, Timers } from './clock.ts';
import { whenReaderStalls } from './delivery.ts';
import type { Hooks, Processes, Sampler } from './ports.ts';
import type { Channel, Output } from './output-port.ts';
import type { Reporter } from './reporter.ts';

export interface World {
  readonly processes: Processes;
  readonly output: Output;
  readonly channel: Channel;
  readonly hooks: Hooks | null;
  readonly sample: Sampler;
  readonly reporter: Reporter;
  readonly exit: (code: number) => void;
}

const MOST_INTERNAL_ERRORS = 100;

/** The core waits for an answer to some effects, and must get one even when a bug of ours got in the way. */
function answerToFailed(effect: Effect): Event | undefined {
  const message = 'runagain hit a bug of its own';
  switch (effect.type) {
    case 'spawn':
      return {
        type: 'exited',
        run: effect.run,
        exit: { exitCode: EXIT_OWN_FAULT, signal: null, startError: { message, transient: true } },
      };
    case 'startHook':
      return { type: 'hookEnded', id: effect.id, exitCode: EXIT_OWN_FAULT, error: message };
    case 'clear':
      return { type: 'cleared', tails: NO_TAILS, congested: false };
    default:
      return undefined;
  }
}

export class Loop {
  readonly #settings: Settings;
  readonly #world: World;
  readonly #timers = new Timers();
  readonly #queue: Event[] = [];
  #notices: Notice[] = [];
  #state: Readonly<State>;
  #result: Result | null = null;
  #busy = false;
  #leaving: 'no' | 'patiently' | 'soon' = 'no';
  #internalErrors = 0;

  constructor(settings: Settings, state: Readonly<State>, world: World) {
    this.#settings = settings;
    this.#state = state;
    this.#world = world;
  }

  get state(): Readonly<State> {
    return this.#state;
  }

  readonly send = (event: Event): void => {
    this.#queue.push(event);
    if (this.#busy) return;
    this.#busy = true;
    while (this.#queue.length > 0) {
      for (let next = this.#queue.shift(); next; next = this.#queue.shift()) this.#handle(next);
      // Reports wait until here, so that none of them stands between one run's exit and the next one's start.
      this.#guarded(() => this.#settle());
    }
    this.#busy = false;
  };

  readonly fail = (error: unknown): void => {
    if (++this.#internalErrors > MOST_INTERNAL_ERRORS) {
      // Stopping in good order fails too. This much is still possible.
      this.#world.processes.signal(SIGTERM, true);
      this.#world.exit(EXIT_OWN_FAULT);
    }
    this.#world.reporter.bug(error);
    this.send({ type: 'internalError', message: error instanceof Error ? error.message : String(error) });
  };

  #guarded(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.fail(error);
    }
  }

  #handle(event: Event): void {
    // An exit and a stop can arrive in either order, and no run may start once a stop has arrived.
    const pending = event.type === 'signal' ? undefined : this.#world.processes.takePendingSignals();
    for (const signal of pending ?? []) this.#guarded(() => this.#apply({ type: 'signal', signal }));
    this.#guarded(() => this.#apply(event));
  }

  #apply(event: Event): void {
    const { state, effects } = step(this.#settings, this.#state, event, moment());
    this.#state = state;
    for (const effect of effects) {
      try {
        this.#carryOut(effect);
      } catch (error) {
        this.fail(error);
        const answer = answerToFailed(effect);
        if (answer) this.send(answer);
      }
    }
  }

  #carryOut(effect: Effect): void {
    const { processes, channel, reporter, hooks, sample } = this.#world;
    switch (effect.type) {
      case 'spawn':
        if (!channel.paused) channel.pause();
        reporter.beforeRun(this.#state);
        return processes.spawn(effect.run, effect.variables);
      case 'signal':
        return processes.signal(effect.signal, effect.wake);
      case 'clear':
        return processes.clear(effect.signal, this.#onCleared);
      case 'kill':
        return processes.kill();
      case 'sample':
        return this.send({ type: 'sampled', run: effect.run, sample: sample(effect.memory) });
      case 'setTimer':
        return this.#timers.set(effect.name, effect.ms, () =>
          this.send({ type: 'timer', name: effect.name, id: effect.id }),
        );
      case 'clearTimer':
        return this.#timers.clear(effect.name);
      case 'startHook':
        return hooks?.start(effect.id, effect.command, effect.variables, this.send);
      case 'signalHook':
        return hooks?.signal(effect.id, effect.signal);
      case 'notice':
        this.#notices.push(effect.notice);
        return;
      case 'finish':
        this.#result = effect.result; // #settle leaves, once the queue is empty
        return;
    }
  }

  readonly #onCleared = (): void => {
    const { channel } = this.#world;
    const { tails, congested } = channel.pause();
    this.send({ type: 'cleared', tails, congested });
    if (congested) channel.whenUncongested(() => this.send({ type: 'uncongested' }));
  };

  #settle(): void {
    const { output, channel, reporter, exit } = this.#world;
    const result = this.#result;
    const notices = this.#notices;
    this.#notices = [];
    if (!result) return reporter.report(this.#state, notices);

    const leave = (): void => exit(result.exitCode);
    if (this.#leaving === 'no') {
      this.#leaving = 'patiently';
      try {
        if (!channel.paused) channel.pause();
        reporter.finish(this.#state, notices, result);
      } finally {
        output.whenDelivered(() => {
          reporter.closeTerminationFile();
          output.whenDelivered(leave); // the last words may have cost a warning
        });
      }
    }
    if (this.#state.stop && this.#leaving === 'patiently') {
      this.#leaving = 'soon';
      whenReaderStalls(output, () => {
        reporter.closeTerminationFile();
        leave();
      });
    }
  }
}
