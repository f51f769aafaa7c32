// Hooks and health checks start as the command does, but in /bin/sh and in a session of their own.
import { toBytes } from '../../config/values/bytes.ts';
import type { InstanceEvent, Variables } from '../../core/protocol.ts';
import { signalGroup, signalProcess } from '../../system/kill.ts';
import { entryOf, type ProcessEntry, treesOf, withDescendants } from '../../system/proc.ts';
import { type Commands, HOOK_SHELL } from './command.ts';
import type { Parent } from '../parent.ts';
import { SpawnRequest } from './spawn-request.ts';
import { spawnFailure } from './start-errors.ts';

/** `among` holds at least the hook's processes. Without it, the whole process table is read. */
export function signalSession(leader: number, signal: number, among?: readonly ProcessEntry[]): void {
  // Look first: once a parent is dead, a child that called setsid can no longer be traced to the hook.
  const tree = treesOf(({ session }) => session === leader, among);
  signalGroup(leader, signal);
  for (const { pid, group } of tree) if (group !== leader) signalProcess(pid, signal);
}

export class Hooks {
  readonly #commands: Commands;
  readonly #parent: Parent;
  readonly #outputFd: number;
  readonly #send: (event: InstanceEvent) => void;
  /** By pid. */
  readonly #ids = new Map<number, number>();
  /** By id, the last signal for each hook whose pid we have not been told yet. */
  readonly #starting = new Map<number, number | null>();

  constructor(commands: Commands, parent: Parent, outputFd: number, send: (event: InstanceEvent) => void) {
    this.#commands = commands;
    this.#parent = parent;
    this.#outputFd = outputFd;
    this.#send = send;
  }

  has(pid: number): boolean {
    return this.#ids.has(pid);
  }

  start(id: number, script: string, variables: Variables): void {
    const command = {
      ...this.#commands(Number(variables.RUNAGAIN_RUN ?? 0)),
      arguments: [HOOK_SHELL, '-c', toBytes(script)],
    };
    const wiring = { newSession: true, stdin: 'null', stdout: this.#outputFd, stderr: this.#outputFd } as const;
    this.#starting.set(id, null);
    this.#parent.spawn(new SpawnRequest(command, wiring, Object.keys(variables)).with(variables), (pid) => {
      const signal = this.#starting.get(id);
      this.#starting.delete(id);
      if (pid < 0) {
        const error = `cannot start the shell ${HOOK_SHELL}: ${spawnFailure(command, pid).startError?.message}`;
        return this.#send({ type: 'hookEnded', id, exitCode: 126, error });
      }
      this.#ids.set(pid, id);
      if (signal) this.#signalTree(pid, signal);
    });
  }

  signal(id: number, signal: number): void {
    if (this.#starting.has(id)) this.#starting.set(id, signal);
    for (const [pid, each] of this.#ids) if (each === id) this.#signalTree(pid, signal);
  }

  onExit(pid: number, exitCode: number): void {
    const id = this.#ids.get(pid);
    this.#ids.delete(pid);
    if (id !== undefined) this.#send({ type: 'hookEnded', id, exitCode });
  }

  /** Reads only this instance's processes, or a stop of a pool would cost the square of its size. */
  #signalTree(leader: number, signal: number): void {
    const pids = withDescendants(this.#parent.children() ?? []);
    signalSession(
      leader,
      signal,
      pids.flatMap((pid) => entryOf(pid) ?? []),
    );
  }
}
