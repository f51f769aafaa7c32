// Runs a shell command that belongs to no instance, and reads its output. It has a keeper of its own, so that nothing
// which it starts is taken for a run's, and all of that can be found at its end.
import { closeSync, fchmodSync, readSync } from 'node:fs';
import { toBytes } from '../../config/values/bytes.ts';
import { SIGKILL } from '../../config/values/signals.ts';
import type { RunningShell, ShellListener } from '../../runtime/ports.ts';
import type { Addon } from '../../system/addon.ts';
import { attempt, causeOf, systemError } from '../../system/errors.ts';
import { signalGroup, signalProcess } from '../../system/kill.ts';
import { withDescendants } from '../../system/proc.ts';
import { type Command, HOOK_SHELL } from './command.ts';
import type { KeeperSetup } from '../keepers/keeper.ts';
import { type ChildExit, exitOf, type Parent } from '../parent.ts';
import { SpawnRequest } from './spawn-request.ts';
import { spawnFailure } from './start-errors.ts';

const STREAMS = ['stdout', 'stderr'] as const;
// As much as a pipe holds, so one read takes all that is left.
const chunk = Buffer.allocUnsafe(64 * 1024);
// So that a command of another user can open /dev/stdout.
const PIPE_MODE = 0o622;
const EXIT_CANNOT_START = 126;

export interface ShellSetup {
  readonly addon: Addon;
  /** Gives the user, the directory and the environment. */
  readonly command: Command;
  readonly openKeeper: (setup: KeeperSetup) => Parent;
}

export class Shell implements RunningShell {
  readonly #addon: Addon;
  readonly #keeper: Parent;
  readonly #readEnds: number[] = [];
  readonly #writeEnds: number[] = [];
  /** Null once it is to be told nothing more. */
  #listener: ShellListener | null;
  #pid = 0;
  #isStarting = true;
  #isEnding = false;

  constructor({ addon, command, openKeeper }: ShellSetup, script: string, listener: ShellListener) {
    this.#addon = addon;
    this.#listener = listener;
    this.#keeper = openKeeper({
      descriptors: () => this.#writeEnds,
      group: () => this.#pid,
      onExits: (exits) => this.#onExits(exits),
      takesStrays: false,
    });
    const error = STREAMS.map((_stream, index) => this.#openPipe(index)).find((result) => result < 0);
    const shell = { ...command, arguments: [HOOK_SHELL, '-c', toBytes(script)] };
    // The caller hears of a failure only once it holds this object.
    const fail = (why: string | undefined): void =>
      void setImmediate(() => this.#end(EXIT_CANNOT_START, `cannot start the shell ${HOOK_SHELL}: ${why}`));
    if (error !== undefined) {
      fail(causeOf(systemError(error)));
      return;
    }
    const [stdout = -1, stderr = -1] = this.#writeEnds;
    const request = new SpawnRequest(shell, { newSession: true, stdin: 'null', stdout, stderr });
    this.#keeper.spawn(request.with({}), (pid) => {
      if (pid < 0) return fail(spawnFailure(shell, pid).startError?.message);
      this.#pid = pid;
      this.#isStarting = false;
      if (this.#isEnding) this.#killAll();
    });
  }

  kill(): void {
    this.#listener = null;
    if (this.#isEnding) return;
    this.#isEnding = true;
    this.#killAll();
  }

  /** Returns a negative errno if it fails. */
  #openPipe(index: number): number {
    const [readEnd, writeEnd] = this.#addon.openPipe();
    if (readEnd < 0) return readEnd;
    this.#readEnds.push(readEnd);
    this.#writeEnds.push(writeEnd);
    attempt(() => fchmodSync(writeEnd, PIPE_MODE));
    this.#addon.makeNonBlocking(readEnd);
    return this.#addon.whenReadable(readEnd, () => this.#read(index));
  }

  #read(index: number): void {
    const [fd, stream] = [this.#readEnds[index], STREAMS[index]];
    const size = fd === undefined ? 0 : attempt(() => readSync(fd, chunk));
    if (size && stream) this.#listener?.onOutput(stream, chunk.subarray(0, size));
  }

  #onExits(exits: readonly ChildExit[]): void {
    const own = exits.find(({ pid }) => pid === this.#pid);
    if (own) this.#end(exitOf(own.status).exitCode);
    else if (this.#isEnding) this.#killAll();
  }

  #end(exitCode: number, error?: string): void {
    for (const index of STREAMS.keys()) this.#read(index);
    const listener = this.#listener;
    this.#listener = null;
    this.#isStarting = false;
    this.#isEnding = true;
    this.#killAll();
    listener?.onEnd(exitCode, error);
  }

  /** Called again at each exit, until nothing is left. */
  #killAll(): void {
    if (this.#isStarting) return;
    if (this.#keeper.hasChildren()) {
      signalGroup(this.#pid, SIGKILL);
      const deliveries = withDescendants(this.#keeper.children() ?? []).map((pid) => signalProcess(pid, SIGKILL));
      if (deliveries.includes('sent')) return;
    }
    this.#keeper.close();
    for (const fd of this.#readEnds) this.#addon.stopWatching(fd);
    for (const fd of [...this.#readEnds.splice(0), ...this.#writeEnds.splice(0)]) closeSync(fd);
  }
}
