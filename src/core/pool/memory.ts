// --max-memory. One timer samples all runs. A size applies to each run, and a percentage is a budget that runs share.
import type { Settings } from '../../config/options/options.ts';
import type { Program } from '../../config/plan/plan.ts';
import { endQuiet, isQuieting } from '../instance/end-run.ts';
import type { Instance } from '../instance/instance.ts';
import { isRecycle } from '../instance/state.ts';
import type { MemorySample } from '../protocol.ts';
import { blockOf } from './blocks.ts';
import { recycleNow } from './releases/overlap.ts';
import { allOf, type MemoryReading, type Pool } from './state.ts';
import type { PoolTransition } from './transition.ts';

const LONGEST_INTERVAL_MS = 1000;
const SHORTEST_INTERVAL_MS = 50;
const SHORTEST_STEADY_INTERVAL_MS = 250;
// A leak this fast may begin at any moment, in bytes a millisecond.
const FEARED_GROWTH = 64 * 1024;
// So that a slow leak which is close to the mark is not sampled as if it were a fast one.
const LEAST_HEADROOM = 1024 * 1024;
const USABLE_SHARE = 0.95;
// A run that is over its limit this early was over it from the start.
const AT_START_MS = 1500;
// A draining run is expected to give its memory back within this long.
const DRAIN_PATIENCE_MS = 30_000;
// What a run takes in this long, its replacement will take too.
const START_UP_MS = 5000;
// A program's runs must have been watched for this long before their size says how many more would fit.
const MEASURED_AFTER_MS = 1000;

interface Usage {
  readonly instance: Instance;
  readonly bytes: number;
  readonly young: number;
}

/** Runs that are held to one mark together. */
interface Budget {
  readonly mark: number;
  readonly isShared: boolean;
  readonly usages: Usage[];
}

const totalOf = (usages: readonly { readonly bytes: number }[]): number =>
  usages.reduce((sum, { bytes }) => sum + bytes, 0);

const isWorking = ({ instance: { run } }: Usage): boolean => run?.stage === 'alive' && run.cause === null;

export function watchMemory(pool: PoolTransition, { maxMemory }: Settings): void {
  if (maxMemory === null || pool.state.timers.memory || pool.state.stop) return;
  pool.setTimerAt('memory', pool.at.now + SHORTEST_STEADY_INTERVAL_MS);
}

export function requestMemorySample(pool: PoolTransition, exact: boolean): void {
  const watched = allOf(pool.state).filter((instance) => instance.run && instance.program.settings.maxMemory);
  if (watched.length > 0) pool.emit({ type: 'sampleMemory', slots: watched.map(({ slot }) => slot), exact });
}

function markOf(pool: PoolTransition, percent: number, { limit, overhead }: MemorySample): number {
  if (limit === null) return Infinity;
  const asked = Math.floor((limit * percent) / 100);
  const mark = Math.floor(limit * USABLE_SHARE - overhead);
  if (mark >= asked || mark <= 0) return asked;
  if (pool.isFirst('memory.markLowered')) pool.notice({ event: 'memory.markLowered', mark, limit, overhead });
  return mark;
}

function budgetsOf(pool: PoolTransition, sample: MemorySample): readonly Budget[] {
  const budgets = new Map<string | number, Budget>();
  for (const { slot, bytes } of sample.runs) {
    const instance = pool.state.instances[slot];
    if (!instance?.run) continue;
    const { settings, origins } = instance.program;
    const { maxMemory } = settings;
    if (maxMemory === null) continue;
    // Programs that have their percentage from the same place share it.
    const isShared = 'percent' in maxMemory;
    const key = isShared ? (origins.maxMemory ?? '') : slot;
    const budget = budgets.get(key) ?? {
      mark: isShared ? markOf(pool, maxMemory.percent, sample) : maxMemory.bytes,
      isShared,
      usages: [],
    };
    const isYoung = pool.at.now - instance.run.startedAt < START_UP_MS;
    const young = isYoung ? bytes : (pool.state.memory?.runs.get(instance.run.number)?.young ?? bytes);
    budget.usages.push({ instance, bytes, young });
    budgets.set(key, budget);
  }
  return [...budgets.values()];
}

/** The run to recycle, if the budget is overdrawn and no other run is about to give its memory back. */
function largestIfOver({ mark, usages }: Budget, now: number): Usage | undefined {
  const isDraining = ({ instance: { run } }: Usage): boolean =>
    isRecycle(run?.cause) && now - (run?.askedAt ?? 0) < DRAIN_PATIENCE_MS;
  if (usages.some((usage) => isDraining(usage) && usage.instance.run?.cause === 'max-memory')) return undefined;
  const staying = usages.filter((usage) => !isDraining(usage));
  if (totalOf(staying) <= mark) return undefined;
  const working = staying.filter(isWorking);
  const isOverAnyway = totalOf(staying.filter(({ instance }) => !isRecycle(instance.run?.cause))) > mark;
  if (isOverAnyway) return working.toSorted((one, other) => other.bytes - one.bytes)[0];
  // A long drain holds the excess. Another recycle frees only what a run has gained since its start.
  const gains = working.map((usage) => ({ usage, bytes: Math.max(0, usage.bytes - usage.young) }));
  if (totalOf(staying) - totalOf(gains) > mark) return undefined;
  return gains.toSorted((one, other) => other.bytes - one.bytes)[0]?.usage;
}

function recycleForMemory(pool: PoolTransition, { mark, isShared }: Budget, { instance, bytes }: Usage): void {
  const transition = pool.change(instance);
  const { run } = transition.state;
  if (run && pool.at.now - run.startedAt < AT_START_MS && bytes > mark) {
    run.overMemoryAtStart = true;
    transition.noticeOnce({ event: 'memory.atStart', used: bytes, limit: mark });
  }
  // A full container cannot afford to wait until a replacement is ready.
  recycleNow(pool, instance, 'max-memory', isShared);
}

/** A budget that is overdrawn cannot wait for the jobs of a quiet run. */
function quietRunsIfOver({ instances }: Readonly<Pool>, { mark, isShared, usages }: Budget): readonly Instance[] {
  if (!isShared || totalOf(usages) <= mark) return [];
  return usages.flatMap(({ instance }) => instances[instance.slot] ?? []).filter(({ run }) => isQuieting(run));
}

/** Halfway to the mark at the present growth, and sooner where a sudden leak could get there first. */
function nextIntervalMs(budgets: readonly Budget[], growth: number, lastMs: number): number {
  const watched = budgets.filter(({ usages }) => usages.some(isWorking));
  const headroom = Math.max(LEAST_HEADROOM, Math.min(...watched.map(({ mark, usages }) => mark - totalOf(usages))));
  const ifSudden = Math.max(SHORTEST_STEADY_INTERVAL_MS, headroom / FEARED_GROWTH);
  const ifSteady = growth > 0 ? Math.max(SHORTEST_INTERVAL_MS, headroom / (2 * growth)) : Infinity;
  // The run that follows a draining one may begin at any moment.
  const longest = watched.length < budgets.length ? SHORTEST_STEADY_INTERVAL_MS : LONGEST_INTERVAL_MS;
  // Leaks come in bursts, so one quiet sample slows the pace only a little.
  const eased = Math.max(SHORTEST_INTERVAL_MS, lastMs * 1.5);
  return Math.min(longest, ifSudden, ifSteady, eased);
}

function measuresOf(
  before: MemoryReading | null,
  budgets: readonly Budget[],
  now: number,
): Pick<MemoryReading, 'runs' | 'programs'> {
  const runs = new Map<number, Usage>();
  const programs = new Map(before?.programs);
  const seen = new Set<string>();
  for (const { mark, usages } of budgets) {
    for (const usage of usages) {
      const { run, name } = usage.instance;
      const known = programs.get(name.program);
      const isGrown = run !== null && now - run.startedAt >= MEASURED_AFTER_MS;
      // The largest run stands for all. While every run is young, the last figure stays.
      const isFirstGrown = isGrown && !seen.has(name.program);
      const bytes = isFirstGrown ? usage.bytes : Math.max(usage.bytes, known?.bytes ?? 0);
      if (isGrown) seen.add(name.program);
      programs.set(name.program, { mark, bytes, since: known?.since ?? now });
      if (run) runs.set(run.number, usage);
    }
  }
  return { runs: new Map([...runs].map(([number, { bytes, young }]) => [number, { bytes, young }])), programs };
}

/** How many more instances a percentage in --max-memory has room for. None fits until their size is known. */
export function roomFor(pool: Readonly<Pool>, { name, settings, origins }: Program, now: number): number {
  const { memory } = pool;
  if (settings.maxMemory === null || !('percent' in settings.maxMemory)) return Infinity;
  const own = memory?.programs.get(name);
  if (!memory || !own || now - own.since < MEASURED_AFTER_MS) return 0;
  let used = 0;
  for (const instance of allOf(pool)) {
    const { program, run } = instance;
    if (program.origins.maxMemory !== origins.maxMemory || (!run && blockOf(pool, instance) === 'pause')) continue;
    const measured = run && now - run.startedAt >= MEASURED_AFTER_MS ? memory.runs.get(run.number) : undefined;
    used += (measured ?? memory.programs.get(program.name))?.bytes ?? 0;
  }
  return Math.max(0, Math.floor((own.mark - used) / Math.max(1, own.bytes)));
}

export function onMemorySampled(pool: PoolTransition, sample: MemorySample): void {
  const { state, at } = pool;
  if (state.stop) return;
  const budgets = budgetsOf(pool, sample);
  const over = budgets.map((budget) => [budget, largestIfOver(budget, at.now)] as const);
  // The exact figure walks every page table, so it is taken only when it could change something.
  const quietRuns = (): readonly Instance[] => budgets.flatMap((budget) => quietRunsIfOver(state, budget));
  if (!sample.exact && (over.some(([, largest]) => largest) || quietRuns().length > 0))
    return requestMemorySample(pool, true);
  const bytes = totalOf(sample.runs) + sample.overhead;
  const lastMs = state.memory ? Math.max(1, at.now - state.memory.at) : Infinity;
  const growth = (bytes - (state.memory?.bytes ?? 0)) / lastMs;
  state.memory = { bytes, at: at.now, ...measuresOf(state.memory, budgets, at.now) };
  for (const [budget, largest] of over) if (largest) recycleForMemory(pool, budget, largest);
  for (const instance of quietRuns()) endQuiet(pool.change(instance));
  pool.setTimerAt('memory', at.now + nextIntervalMs(budgets, growth, lastMs));
}
