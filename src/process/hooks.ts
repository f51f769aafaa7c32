import { existsSync } from 'node:fs';
import type * as Os from 'node:os';
import type * as Execa from 'execa';
import { flagOf } from '../config/names.ts';
import type { Settings } from '../config/options.ts';
import { exitCodeOf } from '../config/signals.ts';
import type { Variables } from '../core/protocol.ts';
import type { Hooks, Processes, Send } from '../runtime/ports.ts';
import { causeOf, Refusal } from '../system/errors.ts';
import { signalGroup, signalProcess } from '../system/kill.ts';
import { type Bytes, toTextMap } from '../system/launch.ts';
import { ownDirectory, treesOf } from '../system/proc.ts';

const SHELL = '/bin/sh';

// execa reads death by a real-time signal as exit 0. So an outer shell waits for the hook and adds to its code, and a
// bare 0 never means success. The trap keeps that shell waiting while the hook acts on SIGTERM.
const CODE_OFFSET = 100;
const OUTER_SHELL = `trap : TERM; ${SHELL} -c "$1"; exit $((($? + ${CODE_OFFSET}) % 256))`;

class ShellHooks implements Hooks {
  readonly #execa = (require('execa') as typeof Execa).execa;
  readonly #environment: Readonly<Record<string, string>>;
  readonly #processes: Processes;
  readonly #outputFd: number;
  readonly #pids = new Map<number, number>();

  constructor(environment: readonly Bytes[], processes: Processes, outputFd: number) {
    this.#environment = Object.fromEntries(toTextMap(environment));
    this.#processes = processes;
    this.#outputFd = outputFd;
  }

  start(id: number, command: string, variables: Variables, send: Send): void {
    // Any descriptor works, though execa's types list only a few.
    const output = this.#outputFd as 2;
    const hook = this.#execa(SHELL, ['-c', OUTER_SHELL, 'runagain-hook', command], {
      env: { ...this.#environment, ...variables },
      extendEnv: false,
      cwd: ownDirectory(),
      stdio: ['ignore', output, output],
      detached: true,
      cleanup: false,
      forceKillAfterDelay: false,
      reject: false,
    });
    if (hook.pid !== undefined) {
      this.#pids.set(id, hook.pid);
      const release = this.#processes.lend(hook.pid);
      hook.once('exit', () => {
        this.#pids.delete(id);
        release();
      });
    }
    void hook.then(({ exitCode, signal, cause }) => {
      if (signal) {
        const { signals } = (require('node:os') as typeof Os).constants;
        send({ type: 'hookEnded', id, exitCode: exitCodeOf(signals[signal]) });
      } else if (hook.pid === undefined || exitCode === undefined) {
        send({ type: 'hookEnded', id, exitCode: 126, error: `cannot start the shell ${SHELL}: ${causeOf(cause)}` });
      } else {
        send({ type: 'hookEnded', id, exitCode: (exitCode + 256 - CODE_OFFSET) % 256 });
      }
    });
  }

  signal(id: number, signal: number): void {
    const leader = this.#pids.get(id);
    if (leader === undefined) return;
    // Look first: once a parent is dead, a child that called setsid can no longer be traced to the hook.
    const tree = treesOf(({ session }) => session === leader);
    signalGroup(leader, signal);
    for (const { pid, group } of tree) if (group !== leader) signalProcess(pid, signal);
  }
}

/** Null if no hook is set, so that execa is not loaded. */
export function openHooks(
  settings: Settings,
  environment: readonly Bytes[],
  processes: Processes,
  outputFd: number,
): Hooks | null {
  const used = (['beforeRun', 'afterRun', 'healthCmd'] as const).filter((key) => settings[key] !== null);
  if (used.length === 0) return null;
  if (!existsSync(SHELL)) {
    throw new Refusal(
      `${used.map(flagOf).join(', ')}: this image has no shell (${SHELL}) to run hooks with. Add one, or drop the option`,
    );
  }
  return new ShellHooks(environment, processes, outputFd);
}
