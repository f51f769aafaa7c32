// The one event queue. Events go through the core one at a time, and its effects are carried out here.
import type { Program } from '../config/plan/plan.ts';
import { SIGTERM } from '../config/values/signals.ts';
import type { ControlCommand, Reply } from '../core/control.ts';
import type { Result } from '../core/instance/state.ts';
import { EXIT_OWN_FAULT } from '../core/instance/verdict.ts';
import { type Foresight, foresee } from '../core/pool/foresight.ts';
import type { Pool } from '../core/pool/state.ts';
import { step } from '../core/pool/step.ts';
import type { Effect, Event } from '../core/protocol.ts';
import { moment, monotonicNow, Timers } from './clock.ts';
import { whenReaderStalls } from './delivery.ts';
import type { Output } from './output-port.ts';
import { prefixIn } from './prefixes.ts';
import type { Processes, Sensors } from './ports.ts';
import type { Report, Reporter } from './reporter.ts';
import type { Extension } from './extension-port.ts';
import { answerToFailed, Slot } from './slot.ts';

export interface World {
  readonly processes: Processes;
  readonly output: Output;
  readonly sensors: Sensors;
  readonly reporter: Pick<Reporter, 'beforeRun' | 'tell' | 'keep' | 'finish' | 'closeTerminationFile' | 'bug'>;
  /** Why the machine cannot carry a command out, with the fix; null if it can. */
  readonly obstacleTo: (command: ControlCommand, state: Readonly<Pool>) => string | null;
  readonly watch: (effect: Effect & { readonly type: 'watch' }) => void;
  readonly extension: () => Pick<Extension, 'onSignal' | 'attach'> | null;
  /** By slot. The loop fills it. */
  readonly slots: Map<number, Slot>;
  /** Called whenever the queue has run empty. */
  readonly onIdle: () => void;
  readonly exit: (code: number) => void;
}

const MOST_INTERNAL_ERRORS = 100;

export class Loop {
  readonly #world: World;
  readonly #timers = new Timers();
  readonly #queue: Event[] = [];
  readonly #paused = new Set<Slot>();
  readonly #listeners = new Map<number, (reply: Reply) => void>();
  #reports: Report[] = [];
  #state: Readonly<Pool>;
  #foresight: Foresight | null = null;
  /** Effects that have been carried out before the core asked for them. */
  #doneAhead: Effect['type'][] = [];
  #result: Result | null = null;
  #busy = false;
  #leaving: 'no' | 'patiently' | 'soon' = 'no';
  #lastCommandId = 0;
  #internalErrors = 0;

  constructor(state: Readonly<Pool>, world: World) {
    this.#state = state;
    this.#world = world;
  }

  get state(): Readonly<Pool> {
    return this.#state;
  }

  readonly send = (event: Event): void => {
    this.#queue.push(event);
    if (this.#busy) return;
    this.#busy = true;
    if (event.type === 'exited') this.#restartAhead(event);
    while (this.#queue.length > 0) {
      for (let next = this.#queue.shift(); next; next = this.#queue.shift()) this.#handle(next);
      // Reports wait until here, so that none of them stands between one run's exit and the next one's start.
      this.#guarded(() => this.#settle());
    }
    this.#busy = false;
  };

  /** For what comes from outside, of which an extension may take a signal for itself. */
  readonly receive = (event: Event): void => {
    if (!this.#isTaken(event)) this.send(event);
  };

  /** `onReply` may be called before this returns. */
  readonly command = (command: ControlCommand, onReply: (reply: Reply) => void): void => {
    const id = ++this.#lastCommandId;
    this.#listeners.set(id, onReply);
    this.send({ type: 'command', id, command, obstacle: this.#world.obstacleTo(command, this.#state) });
  };

  /** Tells the core which of these slots' runs hold a job. */
  sampleActivity(indexes: readonly number[]): void {
    const { slots, sensors } = this.#world;
    const found = indexes.flatMap((slot) => {
      const sampled = slots.get(slot)?.sampled;
      return sampled ? { slot, sampled } : [];
    });
    if (found.length === 0) return;
    const samples = sensors.activity().sample(found.map(({ sampled }) => sampled));
    const runs = found.map(({ slot, sampled: { run } }, index) => ({ slot, run, busy: null, ...samples[index] }));
    this.send({ type: 'activitySampled', runs });
  }

  readonly fail = (error: unknown): void => {
    if (++this.#internalErrors > MOST_INTERNAL_ERRORS) {
      // Stopping in good order fails too. This much is still possible.
      for (const slot of this.#world.slots.values()) slot.carryOut({ type: 'signal', signal: SIGTERM, wake: true });
      this.#world.exit(EXIT_OWN_FAULT);
    }
    this.#world.reporter.bug(error);
    this.send({ type: 'internalError', message: error instanceof Error ? error.message : String(error) });
  };

  #isTaken(event: Event): boolean {
    let isTaken = false;
    if (event.type === 'signal')
      this.#guarded(() => (isTaken = this.#world.extension()?.onSignal(event.signal) === true));
    return isTaken;
  }

  #guarded(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.fail(error);
    }
  }

  /** An exit and a stop can arrive in either order, and no run may start once a stop has arrived. */
  #applyPendingSignals(): boolean {
    const pending = this.#world.processes.takePendingEvents();
    if (pending) for (const event of pending) if (!this.#isTaken(event)) this.#apply(event);
    return pending !== undefined && pending.length > 0;
  }

  /** The answers to these effects queue up behind the exit, and so reach the core when it expects them. */
  #restartAhead({ run, exit }: Event & { readonly type: 'exited' }): void {
    const foresight = this.#foresight;
    const isAsForeseen = exit.exitCode === 0 && !exit.readInput;
    if (foresight?.run !== run || !isAsForeseen || monotonicNow() < foresight.from || this.#applyPendingSignals())
      return;
    this.#perform(foresight.clear);
    const answer = this.#queue[1];
    const isFree = this.#queue.length === 2 && answer?.type === 'cleared' && !answer.congested;
    if (isFree) this.#perform(foresight.spawn);
    this.#doneAhead = isFree ? ['clear', 'spawn'] : ['clear'];
  }

  #handle(event: Event): void {
    // A signal must wait until the core has caught up with what was done ahead of it.
    if (event.type !== 'signal' && this.#doneAhead.length === 0) this.#applyPendingSignals();
    this.#apply(event);
  }

  #apply(event: Event): void {
    let effects: readonly Effect[] = [];
    try {
      ({ state: this.#state, effects } = step(this.#state, event, moment()));
    } catch (error) {
      this.fail(error);
    }
    for (const effect of effects) {
      if (effect.type === this.#doneAhead[0]) this.#doneAhead.shift();
      else this.#perform(effect);
    }
  }

  #perform(effect: Effect): void {
    try {
      this.#carryOut(effect);
    } catch (error) {
      this.fail(error);
      const answer = 'slot' in effect && answerToFailed(effect);
      if (answer) this.#world.slots.get(effect.slot)?.send(answer);
    }
  }

  #carryOut(effect: Effect): void {
    const { slots, reporter, sensors } = this.#world;
    switch (effect.type) {
      case 'open':
        return this.#open(effect);
      case 'close':
        slots.get(effect.slot)?.carryOut(effect);
        return void slots.delete(effect.slot);
      case 'spawn':
        reporter.beforeRun(this.#state);
        return slots.get(effect.slot)?.carryOut(effect);
      case 'watch':
        return this.#world.watch(effect);
      case 'endLingering':
        return this.#world.processes.endLingering(effect.run, effect.signal, effect.killAfterMs);
      case 'setPoolTimer':
        return this.#timers.set(effect.name, effect.ms, () =>
          this.send({ type: 'poolTimer', name: effect.name, id: effect.id }),
        );
      case 'clearPoolTimer':
        return this.#timers.clear(effect.name);
      case 'sampleMemory': {
        const runs = effect.slots.map((slot) => ({ slot, pids: slots.get(slot)?.members() ?? [] }));
        return this.send({ type: 'memorySampled', sample: sensors.sampleMemory(runs, effect.exact) });
      }
      case 'sampleActivity':
        return this.sampleActivity(effect.slots);
      case 'notice': {
        const { notice, origin } = effect;
        const slot = origin && slots.get(origin.slot);
        return void this.#reports.push({ notice, origin, slot, pid: slot?.lastPid ?? null });
      }
      case 'reply':
        return this.#queueReply(effect);
      case 'finish':
        this.#result = effect.result; // #settle leaves, once the queue is empty
        return;
      default:
        return slots.get(effect.slot)?.carryOut(effect);
    }
  }

  #open({ slot, program, instance }: Effect & { readonly type: 'open' }): void {
    const { slots, processes, output, sensors, extension } = this.#world;
    const prefixOf = (each: Program): string => prefixIn(this.#state.plan, each, instance);
    const attach = (each: Program): ReturnType<Extension['attach']> => extension()?.attach(each, instance) ?? null;
    const onPaused = (paused: Slot): void => void this.#paused.add(paused);
    const { send } = this;
    slots.set(
      slot,
      new Slot({ slot, program, instance, prefixOf, attach, processes, output, sensors, send, onPaused }),
    );
  }

  #queueReply({ id, reply, failedSlot }: Effect & { readonly type: 'reply' }): void {
    const deliver = this.#listeners.get(id);
    if (reply.kind !== 'accepted' && reply.kind !== 'progress') this.#listeners.delete(id);
    if (deliver) this.#reports.push({ reply, deliver, slot: this.#world.slots.get(failedSlot ?? -1) });
  }

  #settle(): void {
    const { reporter, onIdle } = this.#world;
    const reports = this.#reports;
    this.#reports = [];
    this.#doneAhead = [];
    this.#foresight = null;
    if (this.#result) return this.#leave(this.#result, reports);
    try {
      reporter.tell(this.#state, reports);
    } finally {
      for (const slot of this.#paused) slot.resumeOutput();
      this.#paused.clear();
    }
    reporter.keep(this.#state, reports);
    this.#foresight = foresee(this.#state);
    onIdle();
  }

  #leave(result: Result, reports: readonly Report[]): void {
    const { output, reporter, slots, exit } = this.#world;
    const leave = (): void => exit(result.exitCode);
    if (this.#leaving === 'no') {
      this.#leaving = 'patiently';
      try {
        for (const slot of slots.values()) slot.pauseOutput();
        reporter.finish(this.#state, reports, result);
      } finally {
        output.whenDelivered(() => {
          reporter.closeTerminationFile();
          output.whenDelivered(leave); // that may have cost a warning
        });
      }
    } else {
      reporter.tell(this.#state, reports);
    }
    if (this.#state.stop?.isFromOutside && this.#leaving === 'patiently') {
      this.#leaving = 'soon';
      whenReaderStalls(output, () => {
        reporter.closeTerminationFile();
        leave();
      });
    }
  }
}
