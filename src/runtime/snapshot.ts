// The core's state, as the state directory takes it.
import { successToRemember } from '../core/pool/success.ts';
import { allOf, type Pool } from '../core/pool/state.ts';
import { pausesToRemember } from '../core/pool/desired.ts';
import type { Moment } from '../core/protocol.ts';
import { statusOf } from '../report/status-of-pool.ts';
import type { Slot } from './slot.ts';
import type { Snapshot } from './store-port.ts';

export function snapshotOf(pool: Readonly<Pool>, at: Moment, slots: ReadonlyMap<number, Slot>): Snapshot {
  return {
    status: statusOf(pool, at, { ofSlot: (slot) => ({ pid: slots.get(slot)?.pid ?? null, memoryBytes: null }) }),
    streak: pool.history.streakEnds,
    success: successToRemember(pool),
    running: allOf(pool).flatMap(({ run, name }) =>
      run ? { run: run.number, startedAt: run.startedAtWall, ...(pool.plan.isPool && name) } : [],
    ),
    pauses: [...pool.desired.values()].flatMap(pausesToRemember),
    plan: pool.plan,
  };
}
