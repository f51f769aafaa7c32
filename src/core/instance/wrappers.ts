// What can be told, from the outside, about a shell or another wrapper between runagain and the worker.
import { SIGTERM } from '../../config/signals.ts';
import type { ProcessView } from '../protocol.ts';

export const STALL_MS = 5000;
// A child that has been there this long is the worker, and not one step of a script's job.
const LONG_LIVED_MS = 60_000;
const QUICK_EXIT_MS = 5000;
const DAEMON_RUNS = 3;

/** Why the command should get SIGTERM in place of the stop signal that we received, if it should. */
export function reasonToSendTerm(command: ProcessView | undefined, signal: number): 'ignored' | 'not-caught' | null {
  if (command?.ignores.includes(signal)) return 'ignored';
  return command?.catches.includes(SIGTERM) && !command.catches.includes(signal) ? 'not-caught' : null;
}

/** The processes of a run whose shell has kept the signal from its worker; none if the run is only draining. */
export function stalledProcesses(processes: readonly ProcessView[], signal: number): readonly ProcessView[] {
  const [shell] = processes;
  if (!shell?.script) return [];
  const children = processes.filter(({ parent, ageMs }) => parent === shell.pid && ageMs >= STALL_MS);
  if (shell.ignores.includes(signal)) return children.length > 0 ? processes : [];
  // Nothing records which signals a process has had, so a script that can send one gets the benefit of the doubt.
  if (shell.script.mentionsKill) return [];
  return children.some(({ catches, ageMs }) => catches.includes(signal) || ageMs > LONG_LIVED_MS) ? processes : [];
}

/** Counts the quick clean runs in a row that left a process behind. */
export function countDaemonRuns(before: number, isClean: boolean, durationMs: number, hadLeftovers: boolean): number {
  return isClean && hadLeftovers && durationMs < QUICK_EXIT_MS ? before + 1 : 0;
}

export function looksLikeDaemon(daemonRuns: number): boolean {
  return daemonRuns === DAEMON_RUNS;
}
