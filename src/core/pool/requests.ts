// Answers the control commands that are waiting for their tasks.
import type { Instance } from '../instance/state.ts';
import { printName, type Task } from './state.ts';
import type { PoolTransition } from './transition.ts';

/** Its tasks that have not begun never will. `culprit` is the instance whose last run explains the failure. */
export function failRequest(pool: PoolTransition, id: number, message: string, culprit: Instance | null): void {
  const { state } = pool;
  if (!state.requests.some((request) => request.id === id)) return;
  state.requests = state.requests.filter((request) => request.id !== id);
  state.tasks = state.tasks.filter((task) => task.request !== id || (task.since !== null && task.kind === 'recycle'));
  const reply = { kind: 'failed', message, run: culprit?.lastRun ?? undefined } as const;
  pool.emit({ type: 'reply', id, reply, failedSlot: culprit?.slot });
}

export function failRequests(pool: PoolTransition, message: string): void {
  for (const { id } of pool.state.requests) failRequest(pool, id, message, null);
}

/** The instances that a request is still waiting for. */
export function namesLeft({ state }: PoolTransition, id: number): readonly string[] {
  const instances = state.tasks.flatMap(({ request, slot }) => (request === id && state.instances[slot]) || []);
  return [...new Set(instances.map(({ name }) => printName(name)))];
}

export function reportProgress(pool: PoolTransition, ended: readonly Task[]): void {
  const { state } = pool;
  for (const { id } of state.requests) {
    if (!state.tasks.some(({ request }) => request === id)) {
      state.requests = state.requests.filter((request) => request.id !== id);
      pool.emit({ type: 'reply', id, reply: { kind: 'done' } });
    } else if (ended.some(({ request }) => request === id)) {
      pool.emit({ type: 'reply', id, reply: { kind: 'progress', left: namesLeft(pool, id) } });
    }
  }
}
