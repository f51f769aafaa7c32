// Tells the sender of a command how it goes.
import type { Instance } from '../../instance/instance.ts';
import type { Command, Goal } from '../state.ts';
import type { PoolTransition } from '../transition.ts';

/** The restart that a signal asks for is a command too, with nobody to answer to. */
export const FROM_SIGNAL = 0;

// Each report lists all that is left, so a large pool would spend its time on them.
const PROGRESS_EVERY_MS = 250;
const ALWAYS_REPORTED = 16;

export interface Failure {
  readonly message: string;
  /** The instance whose last run explains it. */
  readonly culprit?: Instance;
}

/** What a command is to bring about. */
export type Order = Pick<Command, 'goals'> & Partial<Pick<Command, 'cause' | 'timeoutMs' | 'isDrainingTogether'>>;

export function newCommand(id: number, order: Order): Command {
  const reported = { left: order.goals.size, at: -Infinity };
  return { id, cause: 'restart', timeoutMs: null, isDrainingTogether: false, reported, ...order };
}

/** A drain is not undone by the failure of its command, and a later command can undo one that is over. */
export const isDrain = ({ until }: Goal): boolean => until === 'paused' || until === 'removed';

/** Returns what is left of the command. */
export function replyFailed(pool: PoolTransition, command: Command, { message, culprit }: Failure): Command {
  const { id, goals } = command;
  const reply = { kind: 'failed', message, run: culprit?.lastRun ?? undefined } as const;
  if (id === FROM_SIGNAL && !pool.state.stop) pool.notice({ event: 'restart.stopped', why: message });
  if (id !== FROM_SIGNAL && id !== null) pool.emit({ type: 'reply', id, reply, failedSlot: culprit?.slot });
  return {
    ...command,
    id: null,
    isDrainingTogether: false,
    goals: new Map([...goals].filter(([, goal]) => isDrain(goal))),
  };
}

export function replyDone(pool: PoolTransition, { id }: Command): void {
  if (id !== FROM_SIGNAL && id !== null) pool.emit({ type: 'reply', id, reply: { kind: 'done' } });
}

/** `left` names the goals that are not met yet. */
export function replyProgress(pool: PoolTransition, command: Command, left: readonly string[]): Command {
  const { id, reported } = command;
  const isTime = left.length <= ALWAYS_REPORTED || pool.at.now >= reported.at + PROGRESS_EVERY_MS;
  if (id === FROM_SIGNAL || id === null || left.length >= reported.left || !isTime) return command;
  pool.emit({ type: 'reply', id, reply: { kind: 'progress', left } });
  return { ...command, reported: { left: left.length, at: pool.at.now } };
}
