// Who has been asked to end. Many workers take the same signal again as "drop the job", so each is asked once. But one
// that is wrongly thought to have been asked is waited for in vain.
import { SIGCONT, SIGKILL } from '../../config/values/signals.ts';
import { type Delivery, signalGroup, signalProcess } from '../../system/kill.ts';
import { dispositionsOf, entryOf, hasOwnProc, type ProcessEntry } from '../../system/proc.ts';

/** The kernel tells us when a child dies, but not when it execs, nor when a deeper process dies and leaves its orphans. */
export const LOOK_AGAIN_MS = 100;

interface Request {
  readonly signal: number;
  /** It got the signal along with its group, whether or not it could use it. */
  readonly isToGroup: boolean;
  /** Between fork and exec, a process has its parent's handlers, which can swallow the signal. */
  readonly mayBeSwallowed: boolean;
  /** Only that moment tells, since a worker may ignore a signal once it has begun to drain. */
  readonly wasIgnored: boolean;
}

function requestTo(entry: ProcessEntry | undefined, signal: number, isToGroup: boolean): Request {
  const mayBeSwallowed = entry !== undefined && entry.isBeforeExec && !entry.isAsleep;
  const wasIgnored = entry !== undefined && dispositionsOf(entry.pid).ignores.includes(signal);
  return { signal, isToGroup, mayBeSwallowed, wasIgnored };
}

/** A stopped process needs SIGCONT to act on a signal. Without /proc we cannot tell, and `blindly` gets it: a pid, or minus a group. */
export function continueStopped(pids: readonly number[], blindly: number): void {
  if (!hasOwnProc()) signalProcess(blindly, SIGCONT);
  else for (const pid of pids) if (entryOf(pid)?.isStopped) signalProcess(pid, SIGCONT);
}

export class SentSignals {
  readonly #latest = new Map<number, Request>();

  wasAsked(pid: number): boolean {
    return this.#latest.has(pid);
  }

  wasIgnoredBy(pid: number): boolean {
    return this.#latest.get(pid)?.wasIgnored === true;
  }

  /** Whether there is no need to send it this signal. */
  has(pid: number, signal: number): boolean {
    const request = this.#latest.get(pid);
    return request !== undefined && (request.signal === signal || (!request.isToGroup && signal !== SIGKILL));
  }

  askOnce(pid: number, signal: number, isToGroup: boolean = false): Delivery {
    if (this.has(pid, signal)) return 'sent';
    const request = requestTo(entryOf(pid), signal, isToGroup);
    const delivery = signalProcess(pid, signal);
    if (delivery === 'sent') this.#latest.set(pid, request);
    return delivery;
  }

  /** Only a process that is in the group both before and after is sure to have had the signal. */
  askGroup(group: number, candidates: readonly number[], signal: number): Delivery {
    const members = candidates.flatMap((pid) => entryOf(pid) ?? []).filter((entry) => entry.group === group);
    const requests = members.map((entry) => [entry.pid, requestTo(entry, signal, true)] as const);
    const delivery = signalGroup(group, signal);
    for (const [pid, request] of requests) if (entryOf(pid)?.group === group) this.#latest.set(pid, request);
    return delivery;
  }

  /** Where such a fork has become another program since, that program has not been asked. */
  forgetSwallowed(): void {
    for (const [pid, { mayBeSwallowed }] of this.#latest) {
      if (mayBeSwallowed && entryOf(pid)?.isBeforeExec === false) this.forget(pid);
    }
  }

  forget(pid: number): void {
    this.#latest.delete(pid);
  }

  forgetAll(): void {
    this.#latest.clear();
  }
}
