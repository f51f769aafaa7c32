// What can be told, from the outside, about a shell or another wrapper between runagain and the worker.
import { SIGINT, SIGQUIT, SIGTERM } from '../../config/values/signals.ts';

/** One of a run's processes. The command comes first, and the list is empty where there is no /proc. */
export interface ProcessView {
  readonly pid: number;
  readonly parent: number;
  readonly name: string;
  readonly catches: readonly number[];
  readonly ignores: readonly number[];
  readonly isShell: boolean;
  /** PHP's interpreter always catches SIGQUIT, and then dies of it unless the script has a handler. */
  readonly isPhpWorker: boolean;
  readonly isBufferedPython: boolean;
}

export const STALL_MS = 5000;
const QUICK_EXIT_MS = 5000;
const DAEMON_RUNS = 3;

export type ReasonForTerm = 'ignored' | 'not-caught' | 'php' | 'shell';

export function handles({ catches, isPhpWorker }: ProcessView, signal: number): boolean {
  return catches.includes(signal) && !(isPhpWorker && signal === SIGQUIT);
}

/**
 * With or without a trap, a shell catches SIGINT and sits on it until its foreground child has ended. If that child is a
 * worker, which handles SIGTERM, it never will. A shell starts its background jobs with SIGINT ignored.
 */
function keepsInterruptFromWorker([shell, ...descendants]: readonly ProcessView[]): boolean {
  if (!shell?.isShell || shell.ignores.includes(SIGTERM)) return false;
  return descendants.some(({ catches, ignores }) => catches.includes(SIGTERM) && !ignores.includes(SIGINT));
}

/** Why a run should get SIGTERM in place of this stop signal, if it should. `toGroup` is `-g`. */
export function reasonForTerm(
  processes: readonly ProcessView[],
  signal: number,
  toGroup: boolean,
): ReasonForTerm | null {
  const receivers = toGroup ? processes : processes.slice(0, 1);
  const handlers = receivers.filter((each) => handles(each, signal));
  if (handlers.length > 0) {
    const onlyShells = signal === SIGINT && handlers.every(({ isShell }) => isShell);
    return onlyShells && keepsInterruptFromWorker(processes) ? 'shell' : null;
  }
  if (receivers[0]?.ignores.includes(signal)) return 'ignored';
  const waiting = receivers.find(({ catches }) => catches.includes(SIGTERM));
  return waiting ? (waiting.catches.includes(signal) ? 'php' : 'not-caught') : null;
}

/** What is still running under a command that is a shell. Linux does not record whether those have had a signal. */
export function childrenOfShell([shell, ...descendants]: readonly ProcessView[]): readonly ProcessView[] {
  return shell?.isShell ? descendants : [];
}

/** Counts the quick clean runs in a row that left a process behind. */
export function countDaemonRuns(before: number, isClean: boolean, durationMs: number, hadLeftovers: boolean): number {
  return isClean && hadLeftovers && durationMs < QUICK_EXIT_MS ? before + 1 : 0;
}

export function looksLikeDaemon(daemonRuns: number): boolean {
  return daemonRuns === DAEMON_RUNS;
}
