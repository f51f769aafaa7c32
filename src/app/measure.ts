// Adds to the status what only the operating system knows of each run.
import type * as Keys from '../backlog/keys.lazy.ts';
import { memoryOfRun } from '../process/memory/memory-sampler.ts';
import type { Measure } from '../report/status-of-pool.ts';
import { monotonicNow } from '../runtime/clock.ts';
import type { Slot } from '../runtime/slot.ts';
import type { Launch } from '../system/launch.ts';

// Figures are kept for this many times as long as they took, so a flood of clients cannot keep us reading /proc.
const KEPT_FOR = 20;
const LONGEST_KEPT_MS = 5000;

/** Returns what gives a `Measure` for one status. */
export function measurer(slots: ReadonlyMap<number, Slot>, { environment }: Launch): (withMemory: boolean) => Measure {
  let bytesByPid = new Map<number | null, number>();
  let keptUntil = 0;

  function measureAll(): void {
    const began = monotonicNow();
    bytesByPid = new Map();
    for (const slot of slots.values()) {
      const members = slot.pid === null ? [] : slot.members();
      if (members.length > 0) bytesByPid.set(slot.pid, memoryOfRun(members));
    }
    const now = monotonicNow();
    keptUntil = now + Math.min(LONGEST_KEPT_MS, (now - began) * KEPT_FOR);
  }

  return (withMemory) => {
    if (withMemory && monotonicNow() >= keptUntil) measureAll();
    return {
      ofSlot(index) {
        const slot = slots.get(index);
        const pid = slot?.pid ?? null;
        if (!withMemory) return { pid, memoryBytes: null };
        const ageMs = slot?.outputAgeMs ?? null;
        return {
          pid,
          memoryBytes: bytesByPid.get(pid) ?? null,
          outputAgeMs: ageMs === null ? undefined : Math.round(ageMs),
        };
      },
      keysOf: withMemory
        ? (program) => (require('../backlog/keys.lazy.ts') as typeof Keys).keysOf(program, environment)
        : undefined,
    };
  };
}
