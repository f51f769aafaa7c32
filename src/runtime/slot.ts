// Carries out the effects of one instance, and holds what it has of the operating system.
import type { Program } from '../config/plan.ts';
import { hasHooks } from '../core/instance/hooks.ts';
import { NO_TAILS } from '../core/instance/state.ts';
import { EXIT_OWN_FAULT } from '../core/instance/verdict.ts';
import type { InstanceEffect, InstanceEvent } from '../core/protocol.ts';
import { Timers } from './clock.ts';
import type { Channel, Output, RunLog } from './output-port.ts';
import type { InstanceProcesses, Probes, Processes, Send } from './ports.ts';

export interface SlotSetup {
  readonly slot: number;
  readonly program: Program;
  readonly instance: number;
  readonly prefix: string;
  readonly processes: Processes;
  readonly output: Output;
  readonly probes: Probes;
  readonly send: Send;
  /** Called when the output has been paused, and must be resumed once the reports are made. */
  readonly onPaused: (slot: Slot) => void;
}

interface Opened {
  readonly channel: Channel;
  readonly processes: InstanceProcesses;
}

const EXIT_CANNOT_START = 126;

/** The core waits for an answer to some effects, and must get one even if they could not be carried out. */
export function answerToFailed(
  effect: InstanceEffect,
  exitCode: number = EXIT_OWN_FAULT,
  message: string = 'runagain hit a bug of its own',
): InstanceEvent | undefined {
  switch (effect.type) {
    case 'spawn':
      return {
        type: 'exited',
        run: effect.run,
        exit: { exitCode, signal: null, startError: { message, transient: true } },
      };
    case 'startHook':
      return { type: 'hookEnded', id: effect.id, exitCode, error: message };
    case 'clear':
      return { type: 'cleared', tails: NO_TAILS, congested: false, hadLeftovers: false };
    case 'inspect':
      return { type: 'inspected', run: effect.run, question: effect.question, processes: [] };
    case 'probe':
      return { type: 'probed', id: effect.id, down: [] };
    default:
      return undefined;
  }
}

export class Slot {
  /** Where the output of its run is kept. */
  log: RunLog | null = null;
  readonly #setup: SlotSetup;
  readonly #timers = new Timers();
  readonly #heartbeatFile: string | null;
  #opened: Opened | null = null;
  #isStarting = false;
  #isClosed = false;

  constructor(setup: SlotSetup) {
    this.#setup = setup;
    this.#heartbeatFile = setup.program.settings.heartbeatFile && setup.program.commandOf(setup.instance).heartbeatFile;
  }

  get pid(): number | null {
    return this.#opened?.processes.pid ?? null;
  }

  members(): readonly number[] {
    return this.#opened?.processes.members() ?? [];
  }

  carryOut(effect: InstanceEffect): void {
    const { probes, program } = this.#setup;
    switch (effect.type) {
      case 'open':
        return;
      case 'close':
        return this.#close();
      case 'spawn':
        return this.#withProcesses(effect, ({ channel, processes }) => {
          if (!channel.paused) channel.pause();
          this.#isStarting = true;
          processes.spawn(effect.run, effect.variables);
        });
      case 'startHook':
        return this.#withProcesses(effect, ({ processes }) =>
          processes.startHook(effect.id, effect.command, effect.variables),
        );
      case 'clear':
        return this.#withProcesses(effect, (opened) =>
          opened.processes.clear(effect.signal, (had) => this.#onCleared(opened, had)),
        );
      case 'signal':
        return this.#opened?.processes.signal(effect.signal, effect.wake);
      case 'signalHook':
        return this.#opened?.processes.signalHook(effect.id, effect.signal);
      case 'kill':
        return this.#opened?.processes.kill();
      case 'sample':
        return this.#sample(effect.run);
      case 'inspect':
        return this.#inspect(effect);
      case 'probe':
        return probes.findDown(program.settings.waitFor, (down) => this.send({ type: 'probed', id: effect.id, down }));
      case 'setTimer':
        return this.#timers.set(effect.name, effect.ms, () =>
          this.send({ type: 'timer', name: effect.name, id: effect.id }),
        );
      case 'clearTimer':
        return this.#timers.clear(effect.name);
    }
  }

  readonly send = (event: InstanceEvent): void => {
    const { slot, send, onPaused } = this.#setup;
    if (this.#isClosed) return;
    if (event.type === 'exited') this.#timers.clear('inspect');
    if (this.#isStarting && (event.type === 'started' || event.type === 'exited')) {
      this.#isStarting = false;
      onPaused(this);
    }
    send(Object.assign(this.#concealed(event), { slot }));
  };

  pauseOutput(): void {
    if (this.#opened?.channel.paused === false) this.#opened.channel.pause();
  }

  /** A run that is being started has no log yet, so its output waits. */
  resumeOutput(): void {
    if (this.#opened?.channel.paused && !this.#isStarting) this.#opened.channel.resume(this.log);
  }

  #concealed(event: InstanceEvent): InstanceEvent {
    const { program } = this.#setup;
    if (event.type === 'hookEnded' && event.error) return { ...event, error: program.conceal(event.error) };
    if (event.type !== 'exited' || !event.exit.startError) return event;
    const { startError } = event.exit;
    return {
      ...event,
      exit: { ...event.exit, startError: { ...startError, message: program.conceal(startError.message) } },
    };
  }

  /** Running out of descriptors costs one failed run, and is tried again with the next. */
  #withProcesses(effect: InstanceEffect, action: (opened: Opened) => void): void {
    const { program, instance, prefix, output, processes, onPaused } = this.#setup;
    if (!this.#opened) {
      let channel: Channel;
      try {
        channel = output.open({ prefix, redirectStderr: program.redirectStderr, hasHooks: hasHooks(program.settings) });
      } catch (error) {
        if (!(error instanceof Error && 'code' in error)) throw error;
        const answer = answerToFailed(
          effect,
          EXIT_CANNOT_START,
          `its pipes could not be made: ${error.message}. Raise ulimit -n`,
        );
        return answer && this.send(answer);
      }
      this.#opened = { channel, processes: processes.open({ program, instance, channel, send: this.send }) };
      onPaused(this);
    }
    action(this.#opened);
  }

  #onCleared({ channel }: Opened, hadLeftovers: boolean): void {
    const { tails, congested } = channel.pause();
    this.#setup.onPaused(this);
    this.send({ type: 'cleared', tails, congested, hadLeftovers });
    if (congested && !this.#isClosed) channel.whenUncongested(() => this.send({ type: 'uncongested' }));
  }

  #sample(run: number): void {
    const heartbeat = this.#heartbeatFile === null ? null : this.#setup.probes.heartbeatOf(this.#heartbeatFile);
    if (this.#opened) this.send({ type: 'sampled', run, sample: { ...this.#opened.channel.measure(), heartbeat } });
  }

  #inspect({ run, question, afterMs }: InstanceEffect & { readonly type: 'inspect' }): void {
    const known = afterMs === 0 ? null : this.members();
    const answer = (): void => {
      const views = this.pid === null ? [] : this.#setup.probes.inspect(this.pid);
      const processes = views.map((view) => ({ ...view, isNew: known?.includes(view.pid) === false }));
      this.send({ type: 'inspected', run, question, processes });
    };
    if (afterMs === 0) answer();
    else this.#timers.set('inspect', afterMs, answer);
  }

  #close(): void {
    this.#isClosed = true;
    this.#opened?.processes.close();
    this.#opened?.channel.close();
    this.#opened = null;
  }
}
