// Sees out the leftovers that go on after their run is over.
import { SIGTERM } from '../../config/values/signals.ts';
import { UNATTENDED_KILL_MS } from '../instance/end-run.ts';
import { printName } from '../instance/state.ts';
import type { LeftoversEvent } from '../protocol.ts';
import { tellEndedLeftovers } from './ended-leftovers.ts';
import { areDaemons, hasRoomToLinger, MOST_BACKGROUND_RUNS, workLingeringOf } from './lingering-runs.ts';
import type { Lingering } from './state.ts';
import type { PoolTransition } from './transition.ts';

function end(pool: PoolTransition, lingering: Lingering, asks: boolean, killAfterMs: number | null): void {
  const { state, at } = pool;
  const { run, program, areSpared } = lingering;
  const signal = asks && areSpared ? (program.settings.stopSignal ?? SIGTERM) : null;
  const killAt = Math.min(at.now + (killAfterMs ?? Infinity), lingering.killAt ?? Infinity);
  if (signal === null && killAt === lingering.killAt) return;
  const changed = { ...lingering, areSpared: areSpared && !asks, killAt };
  state.lingering = state.lingering.map((each) => (each.run === run ? changed : each));
  pool.emit({ type: 'endLingering', run, signal, killAfterMs });
}

/** For a stop, or a command, that waits for them. `timeoutMs` takes the place of --stop-timeout. */
export function awaitLingering(pool: PoolTransition, lingering: Lingering, timeoutMs: number | null): void {
  const { run, name, processes, program, killAt } = lingering;
  // What a scheduled run has left is treated as the run itself would be.
  const asks = areDaemons(lingering) || program.origins.stopSignal !== undefined;
  if (killAt === null && !areDaemons(lingering)) pool.noticeOf(name, { event: 'leftover.awaited', run, processes });
  end(pool, lingering, asks, timeoutMs ?? program.settings.stopTimeout);
}

export function killLingering(pool: PoolTransition): void {
  for (const lingering of pool.state.lingering) end(pool, lingering, false, 0);
}

function onLingering(pool: PoolTransition, lingering: Lingering): void {
  const { state } = pool;
  const { run, name, key, processes, areSpared } = lingering;
  state.lingering = [...state.lingering, lingering];
  pool.noticeOf(name, { event: 'leftover.lingers', run, processes, areSpared });
  const [oldest, ...later] = workLingeringOf(state, key).filter((each) => each.areSpared);
  if (oldest && later.length >= MOST_BACKGROUND_RUNS) {
    pool.noticeOf(name, { event: 'leftover.crowded', run: oldest.run, processes: oldest.processes, areSpared: true });
    end(pool, oldest, true, oldest.program.settings.stopTimeout ?? UNATTENDED_KILL_MS);
  } else if (!areSpared && !hasRoomToLinger(state, key)) {
    pool.noticeOf(name, { event: 'leftover.crowded', run, processes, areSpared });
  }
}

export function onLeftoversEvent(pool: PoolTransition, event: LeftoversEvent): void {
  const { state } = pool;
  const { program, instance, run } = event.of;
  const name = { program: program.name, instance };
  switch (event.type) {
    case 'lingering': {
      const { processes, areSpared } = event;
      return onLingering(pool, { run, name, key: printName(name), program, processes, areSpared, killAt: null });
    }
    case 'lingeringEnded':
      state.lingering = state.lingering.filter((each) => each.run !== run);
      return;
    case 'leftoversSignalled': {
      const { signal, processes, isOverdue } = event;
      if (isOverdue) pool.noticeOf(name, { event: 'run.killing', run, onlyLeftovers: true });
      const wasAwaited = state.lingering.some((each) => each.run === run && (each.killAt ?? Infinity) < Infinity);
      if (isOverdue && wasAwaited && state.stop?.isFromOutside) state.stop = { ...state.stop, killedLeftoversOf: run };
      return tellEndedLeftovers(pool, name, { event: 'leftover.ended', run, signal, processes, repeats: 0 });
    }
  }
}
