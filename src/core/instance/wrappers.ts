// What can be told, from the outside, about a shell or another wrapper between runagain and the worker.
import { SIGQUIT, SIGTERM } from '../../config/signals.ts';
import type { ProcessView } from '../protocol.ts';

export const STALL_MS = 5000;
// A child that has been there this long is the worker, and not one step of a script's job.
const LONG_LIVED_MS = 60_000;
const QUICK_EXIT_MS = 5000;
const DAEMON_RUNS = 3;

export type ReasonForTerm = 'ignored' | 'not-caught' | 'php';

export function handles({ catches, isPhpWorker }: ProcessView, signal: number): boolean {
  return catches.includes(signal) && !(isPhpWorker && signal === SIGQUIT);
}

/** Why the processes that a stop signal is about to reach should get SIGTERM in its place, if they should. */
export function reasonToSendTerm(receivers: readonly ProcessView[], signal: number): ReasonForTerm | null {
  if (receivers.some((each) => handles(each, signal))) return null;
  if (receivers[0]?.ignores.includes(signal)) return 'ignored';
  const waiting = receivers.find(({ catches }) => catches.includes(SIGTERM));
  return waiting ? (waiting.catches.includes(signal) ? 'php' : 'not-caught') : null;
}

/**
 * The processes of a run whose shell has kept the signal from its worker; none if the run is only draining. Nothing
 * records which signals a process has had, so this goes by the look of the script.
 */
export function stalledProcesses(processes: readonly ProcessView[], signal: number): readonly ProcessView[] {
  const [shell] = processes;
  const children = processes.filter(({ parent }) => parent === shell?.pid);
  const old = children.filter(({ isNew }) => !isNew);
  if (!shell?.script || old.length === 0) return [];
  if (shell.ignores.includes(signal)) return processes;
  if (shell.script.passesSignalsOn) return [];
  // A new child is the trap at work.
  if (!shell.script.loops) return old.length === children.length ? processes : [];
  // A script that loops may itself be the worker, with one job in hand. Node catches SIGTERM whatever it runs.
  const isWorker = ({ name, catches, ageMs }: ProcessView): boolean =>
    ageMs > LONG_LIVED_MS || (catches.includes(signal) && !/^(node|MainThread)/.test(name));
  return old.some(isWorker) ? processes : [];
}

/** Counts the quick clean runs in a row that left a process behind. */
export function countDaemonRuns(before: number, isClean: boolean, durationMs: number, hadLeftovers: boolean): number {
  return isClean && hadLeftovers && durationMs < QUICK_EXIT_MS ? before + 1 : 0;
}

export function looksLikeDaemon(daemonRuns: number): boolean {
  return daemonRuns === DAEMON_RUNS;
}
