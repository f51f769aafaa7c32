// supervisord's event listeners: gives each event to the pools that want it.
import { logFilesOf, realProcessNameOf } from '../../config/plan/instance-command.ts';
import type { Program } from '../../config/plan/plan.ts';
import type { Attachment, Supervisor } from '../../runtime/extension-port.ts';
import type { Addon } from '../../system/addon.ts';
import type { Change, ProcessChange } from '../changes.ts';
import type { Log } from '../daemon/activity-log.ts';
import { eventOf, isAmong, type ListenerEvent, logEvent, logEventName } from './events.ts';
import { Listener, type ListenerSetup } from './listener.ts';
import { ListenerPool } from './pool.ts';
import { Ticks } from './ticks.ts';

const keyOf = (program: string, instance: number): string => `${program}:${instance}`;

export class Listeners {
  readonly #supervisor: Supervisor;
  readonly #addon: Addon;
  readonly #log: Log;
  readonly #ticks: Ticks;
  /** By the name of their program. */
  readonly #pools = new Map<string, ListenerPool>();
  /** The latest run of each instance. */
  readonly #pids = new Map<string, number>();
  #nextSerial = 0;

  constructor(supervisor: Supervisor, addon: Addon, log: Log) {
    this.#supervisor = supervisor;
    this.#addon = addon;
    this.#log = log;
    this.#ticks = new Ticks(
      (name) => this.#takersOf(name).length > 0,
      (event) => this.#publish(event),
    );
  }

  onChange(change: Change): void {
    if (change.kind === 'process') this.#follow(change);
    if (change.kind === 'group') {
      const isPool = this.#supervisor.plan().programs.some(({ name, listener }) => listener && name === change.group);
      if (isPool || this.#pools.has(change.group)) this.#poolOf(change.group).reset(change.isAdded);
      this.#ticks.arm();
    }
    this.#publish(eventOf(change));
  }

  attach(program: Program, instance: number): Attachment {
    const name = realProcessNameOf(program, instance) ?? program.name;
    if (program.listener) {
      const print = (text: string): boolean => this.#supervisor.output.say(text, 'stdout');
      return this.#connect(this.#poolOf(program.name), {
        name,
        instance,
        handler: program.listener.resultHandler,
        print,
      });
    }
    const logs = logFilesOf(program, instance);
    const process = { name, group: program.group ?? program.name };
    return {
      onOutput: (stream, lines) => {
        if (!logs[stream].events || this.#takersOf(logEventName(stream)).length === 0) return;
        this.#publish(logEvent(process, this.#pids.get(keyOf(program.name, instance)) ?? 0, stream, lines));
      },
      close: () => {},
    };
  }

  close(): void {
    this.#ticks.stop();
  }

  #poolOf(name: string): ListenerPool {
    const server = this.#supervisor.plan().supervisord?.identifier ?? '';
    const pool = this.#pools.get(name) ?? new ListenerPool(name, server, this.#log);
    this.#pools.set(name, pool);
    return pool;
  }

  #connect(pool: ListenerPool, setup: ListenerSetup): Attachment {
    const listener = new Listener(this.#addon, setup, pool);
    pool.listeners.add(listener);
    return {
      stdin: listener.pipes.stdin,
      stdout: listener.pipes.stdout,
      beforeRun: () => listener.beforeRun(),
      close: () => {
        listener.onRunEnded();
        pool.listeners.delete(listener);
        listener.pipes.close();
      },
    };
  }

  #follow({ process: { program, instance }, to, pid, exit }: ProcessChange): void {
    if (pid > 0) this.#pids.set(keyOf(program, instance), pid);
    for (const listener of this.#pools.get(program)?.listeners ?? []) {
      if (listener.instance !== instance) continue;
      if (exit) listener.onRunEnded();
      else listener.setRunning(to === 'RUNNING');
    }
  }

  #takersOf(eventName: string): readonly (readonly [pool: ListenerPool, bufferSize: number])[] {
    return this.#supervisor.plan().programs.flatMap(({ name, listener }) => {
      const pool = listener && isAmong(eventName, listener.events) && this.#pools.get(name);
      return pool && pool.isOpen ? [[pool, listener.bufferSize] as const] : [];
    });
  }

  #publish(event: ListenerEvent): void {
    const takers = this.#takersOf(event.name);
    for (const [pool, bufferSize] of takers) pool.accept(event, this.#nextSerial, bufferSize);
    if (takers.length > 0) this.#nextSerial++;
  }
}
