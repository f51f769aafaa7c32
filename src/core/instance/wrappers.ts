// Finds the worker among a run's processes, and chooses the signal that each process can use.
//
// A wrapper, such as npm or su, only waits for its child and passes on its exit code, so it is sent nothing. A shell with
// a script is sent the signal, or it would go on to its next command. If it dies of that, its children are signalled in turn.
import { SIGCHLD, SIGCONT, SIGINT, SIGTERM, SIGURG, SIGWINCH } from '../../config/values/signals.ts';
import type { Exit } from './state.ts';

/** One of a run's processes. In a list the command comes first, and the list is empty where there is no /proc. */
export interface ProcessView {
  readonly pid: number;
  readonly parent: number;
  readonly name: string;
  readonly catches: readonly number[];
  readonly ignores: readonly number[];
  /** It has nothing to do but wait for its child. */
  readonly isWrapper?: boolean;
  readonly isShell: boolean;
  /** It has just been forked, and the handlers that it shows may still be its parent's. */
  readonly isForking?: boolean;
  /** Stop signals that its interpreter catches whether or not the program has a handler. */
  readonly alwaysCatches?: readonly number[];
  readonly isPhpWorker: boolean;
  readonly isBufferedPython: boolean;
}

type Processes = readonly ProcessView[];

export const STALL_MS = 5000;
const QUICK_EXIT_MS = 5000;
const DAEMON_RUNS = 3;
const IGNORED_BY_DEFAULT = [SIGCHLD, SIGCONT, SIGURG, SIGWINCH];

export type ReasonForTerm = 'ignored' | 'not-caught' | 'php' | 'shell';

export function childrenOf(processes: Processes, { pid }: ProcessView): Processes {
  return processes.filter(({ parent }) => parent === pid);
}

/** Whether it is known to have a handler. Every shell catches SIGINT, with or without a trap. */
export function handles({ catches, alwaysCatches }: ProcessView, signal: number): boolean {
  return catches.includes(signal) && !alwaysCatches?.includes(signal);
}

/** A shell starts its background jobs with SIGINT ignored. */
export const isInBackground = ({ ignores }: ProcessView): boolean => ignores.includes(SIGINT);

export function isDeafTo({ catches, ignores }: Pick<ProcessView, 'catches' | 'ignores'>, signal: number): boolean {
  return ignores.includes(signal) || (IGNORED_BY_DEFAULT.includes(signal) && !catches.includes(signal));
}

/** The first processes, from `top` down, that `isPassed` does not pass over. One without children is never passed over. */
function firstBelow(processes: Processes, top: ProcessView, isPassed: (each: ProcessView) => boolean): Processes {
  const children = isPassed(top) ? childrenOf(processes, top) : [];
  return children.length === 0 ? [top] : children.flatMap((child) => firstBelow(processes, child, isPassed));
}

/** Who gets a signal that is meant for the first of these processes. */
export function receiversOf(processes: Processes): Processes {
  const [top] = processes;
  return top ? firstBelow(processes, top, ({ isWrapper = false }) => isWrapper) : [];
}

/** A shell with a trap has made the stop its own business, and so counts as the worker. */
function trapsStop(shell: ProcessView, signal: number): boolean {
  return handles(shell, SIGTERM) || shell.ignores.includes(SIGTERM) || (signal !== SIGINT && handles(shell, signal));
}

/** Those that will have to act on the stop signal, once the shells above them have died of it. */
function workersOf(processes: Processes, signal: number): Processes {
  const [top] = processes;
  const isPassed = (each: ProcessView): boolean => each.isWrapper || (each.isShell && !trapsStop(each, signal));
  return top ? firstBelow(processes, top, isPassed) : [];
}

/** A shell sits on SIGINT until its foreground child has ended. If that is a worker, which handles `signals`, it never will. */
function hasWorkerInForeground(processes: Processes, shell: ProcessView, signals: readonly number[]): boolean {
  const isWorker = (each: ProcessView): boolean =>
    !each.isForking && signals.some((signal) => each.catches.includes(signal) && !(each.isShell && signal === SIGINT));
  const hasWorker = (each: ProcessView): boolean =>
    childrenOf(processes, each).some((child) => !isInBackground(child) && (isWorker(child) || hasWorker(child)));
  return shell.isShell && !shell.ignores.includes(SIGTERM) && hasWorker(shell);
}

/**
 * What one receiver is sent when its run is asked to end with `signal`. `command` is the pid for which that was chosen,
 * perhaps by the user, and which gets it even if it seems deaf to it, unless it is a shell above a worker.
 */
export function signalFor(processes: Processes, receiver: ProcessView, signal: number, command?: number): number {
  const isDeaf = isDeafTo(receiver, signal);
  const keepsItFromWorker =
    (isDeaf || signal === SIGINT) && hasWorkerInForeground(processes, receiver, [signal, SIGTERM]);
  return keepsItFromWorker || (isDeaf && receiver.pid !== command) ? SIGTERM : signal;
}

/** Why a run should get SIGTERM in place of this stop signal, if it should. `toGroup` is `-g`. */
export function reasonForTerm(processes: Processes, signal: number, toGroup: boolean): ReasonForTerm | null {
  const [command] = processes;
  if (!command) return null;
  if (signal === SIGINT && hasWorkerInForeground(processes, command, [SIGTERM])) return 'shell';
  const workers = workersOf(processes, signal);
  const isInCharge = (each: ProcessView): boolean => !each.isShell && each.catches.includes(SIGTERM);
  const receivers = toGroup && !workers.some(isInCharge) ? processes.filter(({ isWrapper }) => !isWrapper) : workers;
  const needsTerm = (each: ProcessView): boolean => each.catches.includes(SIGTERM) && !handles(each, signal);
  // A background job gets SIGTERM anyway, since it ignores SIGINT and SIGQUIT.
  const deciding = receivers.filter((each) => each === command || !each.ignores.includes(signal));
  if (deciding.some((each) => handles(each, signal))) return null;
  if (command.ignores.includes(signal)) return 'ignored';
  const worker = deciding.find(needsTerm);
  return worker ? (worker.isPhpWorker ? 'php' : 'not-caught') : null;
}

/** The result of a run that was asked to end with `signal`, and whose worker may have outlived a shell that died of it. */
export function exitOfRun(ofCommand: Exit, ofWorker: Exit, signal: number, runsOnce: boolean): Exit {
  // A background job that was sent SIGTERM in place of the stop signal, and died of it, says nothing new.
  if (ofWorker.signal === SIGTERM && ofCommand.signal === signal) return ofCommand;
  // Here 0 would say that the whole script is done, when only one of its steps is.
  return runsOnce && ofWorker.exitCode === 0 ? ofCommand : ofWorker;
}

/** What is still running under a shell that has had the signal. Linux does not record whether it was passed on. */
export function childrenOfShell(processes: Processes): Processes {
  return receiversOf(processes).flatMap((each) => (each.isShell ? childrenOf(processes, each) : []));
}

/** Counts the quick clean runs in a row that left a process behind. */
export function countDaemonRuns(before: number, isClean: boolean, durationMs: number, hadLeftovers: boolean): number {
  return isClean && hadLeftovers && durationMs < QUICK_EXIT_MS ? before + 1 : 0;
}

export function looksLikeDaemon(daemonRuns: number): boolean {
  return daemonRuns === DAEMON_RUNS;
}
