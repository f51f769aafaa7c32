// Runs hooks through execa, where the addon is not available.
import type * as Os from 'node:os';
import type * as Execa from 'execa';
import { exitCodeOf } from '../../config/values/signals.ts';
import type { InstanceEvent, Variables } from '../../core/protocol.ts';
import { causeOf } from '../../system/errors.ts';
import { type Bytes, toTextMap } from '../../system/launch.ts';
import { ownDirectory } from '../../system/proc.ts';
import { HOOK_SHELL as SHELL } from '../spawn/command.ts';
import { signalSession } from '../spawn/hooks.ts';

// execa reads death by a real-time signal as exit 0. So an outer shell waits for the hook and adds to its code, and a
// bare 0 never means success. The trap keeps that shell waiting while the hook acts on SIGTERM.
const CODE_OFFSET = 100;
const OUTER_SHELL = `trap : TERM; ${SHELL} -c "$1"; exit $((($? + ${CODE_OFFSET}) % 256))`;

export class PortableHooks {
  readonly #environment: Readonly<Record<string, string>>;
  readonly #pids = new Map<number, number>();

  constructor(environment: readonly Bytes[]) {
    this.#environment = Object.fromEntries(toTextMap(environment));
  }

  start(id: number, command: string, variables: Variables, send: (event: InstanceEvent) => void): void {
    const hook = (require('execa') as typeof Execa).execa(SHELL, ['-c', OUTER_SHELL, 'runagain-hook', command], {
      env: { ...this.#environment, ...variables },
      extendEnv: false,
      cwd: ownDirectory(),
      stdio: ['ignore', 2, 2],
      detached: true,
      cleanup: false,
      forceKillAfterDelay: false,
      reject: false,
    });
    if (hook.pid !== undefined) {
      this.#pids.set(id, hook.pid);
      hook.once('exit', () => this.#pids.delete(id));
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
    if (leader !== undefined) signalSession(leader, signal);
  }
}
