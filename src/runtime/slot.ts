// Carries out the effects of one instance, and holds what it has of the operating system.
import { conceal, logFilesOf, runFileOf } from '../config/plan/instance-command.ts';
import type { Program } from '../config/plan/plan.ts';
import { showsActivity } from '../core/instance/activity.ts';
import { hasHooks } from '../core/instance/hooks.ts';
import { NO_TAILS } from '../core/instance/state.ts';
import { EXIT_OWN_FAULT } from '../core/instance/verdict.ts';
import type { InstanceEffect, InstanceEvent } from '../core/protocol.ts';
import { Timers } from './clock.ts';
import type { Channel, Output, RunLog } from './output-port.ts';
import type { InstanceProcesses, Processes, SampledRun, Send, Sensors } from './ports.ts';
import type { Attachment } from './extension-port.ts';

export interface SlotSetup {
  readonly slot: number;
  readonly program: Program;
  readonly instance: number;
  readonly prefixOf: (program: Program) => string;
  readonly attach: (program: Program) => Attachment | null;
  readonly processes: Processes;
  readonly output: Output;
  readonly sensors: Sensors;
  readonly send: Send;
  /** Called when the output has been paused, and must be resumed once the reports are made. */
  readonly onPaused: (slot: Slot) => void;
}

interface Opened {
  readonly channel: Channel;
  readonly processes: InstanceProcesses;
  readonly attachment: Attachment | null;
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
    case 'quiet':
      return { type: 'quietFailed', run: effect.run };
    case 'probe':
      return { type: 'probed', id: effect.id, down: [] };
    default:
      return undefined;
  }
}

export class Slot {
  /** Where the output of its run is kept. */
  log: RunLog | null = null;
  /** Of its current or latest run. */
  lastPid: number | null = null;
  /** Its current or latest run, if that shows whether it holds a job. */
  sampled: SampledRun | null = null;
  readonly #setup: SlotSetup;
  readonly #timers = new Timers();
  #program: Program;
  #heartbeatFile: string | null = null;
  #opened: Opened | null = null;
  #isStarting = false;
  #isClosed = false;

  constructor(setup: SlotSetup) {
    this.#setup = setup;
    this.#program = setup.program;
  }

  get pid(): number | null {
    return this.#opened?.processes.pid ?? null;
  }

  get outputAgeMs(): number | null {
    return this.#opened?.channel.lastOutputAgeMs() ?? null;
  }

  members(): readonly number[] {
    return this.#opened?.processes.members() ?? [];
  }

  carryOut(effect: InstanceEffect): void {
    const { sensors, instance } = this.#setup;
    const program = this.#program;
    switch (effect.type) {
      case 'open':
        return;
      case 'adopt':
        this.#program = effect.program;
        return this.#release();
      case 'close':
        this.#isClosed = true;
        return this.#release();
      case 'spawn':
        return this.#withProcesses(effect, ({ channel, processes, attachment }) => {
          if (!channel.paused) channel.pause();
          attachment?.beforeRun?.();
          this.#heartbeatFile = runFileOf('heartbeatFile', program, instance, effect.run);
          const busyFile = runFileOf('busyFile', program, instance, effect.run);
          this.sampled = showsActivity(program) ? { run: effect.run, program, busyFile, channel, processes } : null;
          if (this.sampled && busyFile !== null) sensors.activity().prepare(this.sampled);
          this.#isStarting = true;
          processes.spawn(effect.run, effect.variables);
        });
      case 'startHook':
        return this.#withProcesses(effect, ({ processes }) =>
          processes.startHook(effect.id, effect.command, effect.variables),
        );
      case 'clear':
        return this.#withProcesses(effect, (opened) =>
          opened.processes.clear(effect.signal, effect.terms, (had) => this.#onCleared(opened, had)),
        );
      case 'signal':
        return this.#opened?.processes.signal(effect.signal, effect.wake);
      case 'signalHook':
        return this.#opened?.processes.signalHook(effect.id, effect.signal);
      case 'kill':
        return this.#opened?.processes.kill();
      case 'quiet':
        if (!this.sampled || !sensors.activity().quiet(this.sampled))
          this.send({ type: 'quietFailed', run: effect.run });
        return;
      case 'sample':
        return this.#sample(effect.run);
      case 'inspect':
        return this.#inspect(effect);
      case 'probe':
        return sensors.findDown(effect.targets, (down) => this.send({ type: 'probed', id: effect.id, down }));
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
      this.lastPid = this.pid;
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
    const program = this.#program;
    if (event.type === 'hookEnded' && event.error) return { ...event, error: conceal(program, event.error) };
    if (event.type !== 'exited' || !event.exit.startError) return event;
    const { startError } = event.exit;
    return {
      ...event,
      exit: { ...event.exit, startError: { ...startError, message: conceal(program, startError.message) } },
    };
  }

  /** Running out of descriptors costs one failed run, and is tried again with the next. */
  #withProcesses(effect: InstanceEffect, action: (opened: Opened) => void): void {
    const { instance, output, processes, onPaused } = this.#setup;
    if (!this.#opened) {
      const program = this.#program;
      let attachment: Attachment | null = null;
      let channel: Channel;
      try {
        attachment = this.#setup.attach(program);
        channel = output.open({
          prefix: this.#setup.prefixOf(program),
          redirectStderr: program.redirectStderr,
          hasHooks: hasHooks(program.settings),
          keepsLeftovers: program.settings.keepLeftovers,
          logs: program.section && logFilesOf(program, instance),
          onOutput: attachment?.onOutput,
          conceal: (message) => conceal(program, message),
        });
      } catch (error) {
        attachment?.close();
        if (!(error instanceof Error && 'code' in error)) throw error;
        const answer = answerToFailed(
          effect,
          EXIT_CANNOT_START,
          `its pipes could not be made: ${error.message}. Raise ulimit -n`,
        );
        return answer && this.send(answer);
      }
      this.#opened = {
        channel,
        attachment,
        processes: processes.open({
          program,
          instance,
          channel,
          stdin: attachment?.stdin,
          stdout: attachment?.stdout,
          send: this.send,
        }),
      };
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
    const heartbeat = this.#heartbeatFile === null ? null : this.#setup.sensors.heartbeatOf(this.#heartbeatFile);
    if (this.#opened) this.send({ type: 'sampled', run, sample: { ...this.#opened.channel.measure(), heartbeat } });
  }

  #inspect({ run, question, afterMs }: InstanceEffect & { readonly type: 'inspect' }): void {
    const answer = (): void => {
      const processes = this.pid === null ? [] : this.#setup.sensors.inspect(this.pid);
      this.send({ type: 'inspected', run, question, processes });
    };
    if (afterMs === 0) answer();
    else this.#timers.set('inspect', afterMs, answer);
  }

  /** The next run, if there is one, opens them anew. */
  #release(): void {
    this.pauseOutput();
    if (!this.#opened) return;
    const { processes, channel, attachment } = this.#opened;
    let isLingering = true;
    processes.close(() => {
      isLingering = false;
      channel.close();
    });
    if (isLingering) channel.resume(null);
    attachment?.close();
    this.#opened = null;
  }
}
