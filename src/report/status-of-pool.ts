// Works the status out from the core's state.
import type { Program } from '../config/plan/plan.ts';
import { backlogOf } from '../core/backlog/demand.ts';
import {
  type Block,
  hasFailed,
  hasProcesses,
  type Instance,
  reasonToWait,
  resultOf,
} from '../core/instance/instance.ts';
import { isHang, isRecycle, type Streak, type Totals } from '../core/instance/state.ts';
import { activityOf } from '../core/pool/activity.ts';
import { targetableOf } from '../core/pool/commands/choose.ts';
import { blockOf } from '../core/pool/blocks.ts';
import { heldBy } from '../core/pool/deciders.ts';
import { programReadyFrom, readyFrom, readyFromOf } from '../core/pool/readiness.ts';
import { allOf, desiredOf, type Group, groupsOf, type Pool, retiredOf } from '../core/pool/state.ts';
import { type Desired, surplusOf } from '../core/pool/desired.ts';
import type { Moment } from '../core/protocol.ts';
import { whyInstanceIsNotReady, whyNotReady, whyProgramIsNotReady } from './not-ready.ts';
import {
  type Detail,
  type InstanceStatus,
  type ProgramStatus,
  type StateName,
  type Status,
  toPublic,
  totalBacklog,
} from './status.ts';

/** What only the operating system knows. */
export interface Measure {
  readonly ofSlot: (slot: number) => Pick<InstanceStatus, 'pid' | 'memoryBytes' | 'outputAgeMs'>;
  readonly keysOf?: (program: Program) => readonly string[];
}

// Less than this is only the two clocks' rounding and drift.
const CLOCK_STEP_MS = 1000;

/** If the wall clock has been set since, the start moves with it, so that the time since then stays true. */
function startOf({ run }: Instance, at: Moment): string | null {
  if (!run) return null;
  const fromNow = at.wall - (at.now - run.startedAt);
  return new Date(Math.abs(fromNow - run.startedAtWall) < CLOCK_STEP_MS ? run.startedAtWall : fromNow).toISOString();
}

function detailBetweenRuns(instance: Instance, block: Block | null): Detail {
  const reason = reasonToWait(instance, block);
  switch (reason) {
    case 'pause':
      return 'paused';
    case 'retired':
    case 'removed':
      return 'stopping';
    case 'together':
      return 'recycling';
    case 'dependency':
      return 'waiting-for';
    case 'schedule':
      return 'scheduled';
    case 'delay':
    case 'reader':
      return instance.lastRun?.outcome === 'failed' ? 'backoff' : 'throttled';
    case 'target':
    case null:
      return instance.waitingFor?.length ? 'waiting-for' : 'starting';
  }
}

function detailOf(pool: Readonly<Pool>, instance: Instance, old: Instance | undefined): Detail {
  const { phase, run } = instance;
  const block = blockOf(pool, instance);
  const isEnding = block === 'pause' || block === 'removed' || pool.stop !== null;
  if (isEnding && (hasProcesses(instance) || (old && hasProcesses(old)))) return 'stopping';
  // Scheduled runs overlap with nothing being replaced.
  const isReplacing = old !== undefined && old.retiredFor !== 'schedule';
  if (old?.run && !isReplacing && !run && !resultOf(instance)) return 'running';
  switch (phase.name) {
    case 'finished':
      return hasFailed(instance) ? 'failed' : 'finished';
    case 'held':
      return 'held';
    case 'new':
    case 'waiting':
      return detailBetweenRuns(instance, block);
    case 'after-run':
      return isReplacing ? 'recycling' : 'stopping';
    case 'running':
      if (isHang(run?.cause)) return 'stopping';
      if (isRecycle(run?.cause) || isReplacing) return 'recycling';
      if (run?.stage !== 'alive') return run?.exit ? 'stopping' : 'starting';
      return run.readyAt === null && instance.program.settings.readyCmd !== null ? 'starting' : 'running';
  }
}

function nextStartOf(instance: Instance, { nextDue }: Desired, block: Block | null, at: Moment): string | null {
  const { phase, timers, program } = instance;
  if (program.settings.schedule !== null)
    return nextDue === null || block === 'pause' || resultOf(instance) ? null : new Date(nextDue).toISOString();
  return phase.name === 'waiting' && timers.delay ? new Date(at.wall + phase.until - at.now).toISOString() : null;
}

function heartbeatAgeOf({ run, program }: Instance, now: number): number | undefined {
  const watch = program.settings.heartbeatFile !== null && run?.stage === 'alive' && run.watch;
  return watch ? Math.round(watch.activeMs - watch.heartbeatAtMs + now - watch.sampledAt) : undefined;
}

function countsOf(
  totals: Totals,
  { failures }: Pick<Streak, 'failures'>,
): Pick<Status, 'cleanExits' | 'recycles' | 'failures' | 'consecutiveFailures'> {
  return {
    cleanExits: totals.clean,
    recycles: totals.recycled,
    failures: totals.failed,
    consecutiveFailures: failures,
  };
}

function instanceStatus(pool: Readonly<Pool>, instance: Instance, at: Moment, { ofSlot }: Measure): InstanceStatus {
  const { lastRun } = instance;
  const desired = desiredOf(pool, instance);
  const block = blockOf(pool, instance);
  const awaitsDependency = block === 'dependency' && !instance.run;
  const retired = retiredOf(pool, instance);
  const old = retired.at(-1);
  // While a replacement backs off, the old run is the one at work.
  const working = instance.run || !old?.run ? instance : old;
  const own = ofSlot(working.slot);
  const older = retired.toReversed().flatMap((each) => {
    const { slot, run } = each;
    return run && each !== working ? { ...ofSlot(slot), run: run.number, runStartedAt: startOf(each, at) } : [];
  });
  const [oldRun, ...earlierRuns] = older.map(({ run, pid, runStartedAt }) => ({ run, pid, runStartedAt }));
  const ready = at.now >= readyFromOf(pool, instance);
  const awaited =
    awaitsDependency && !resultOf(instance) ? desired.awaits.map(({ program }) => program) : instance.waitingFor;
  const cause = working.run?.cause;
  const activity = activityOf(pool, working);
  return {
    ...targetableOf(instance),
    detail: detailOf(pool, instance, old),
    run: working.run?.number ?? lastRun?.run ?? null,
    pid: own.pid,
    runStartedAt: startOf(working, at),
    nextStartAt: nextStartOf(instance, desired, block, at),
    memoryBytes: own.memoryBytes && older.reduce((sum, each) => sum + (each.memoryBytes ?? 0), own.memoryBytes),
    busy: activity?.busy ?? null,
    busySince: activity && new Date(at.wall + activity.since - at.now).toISOString(),
    ready,
    notReady: ready ? undefined : whyInstanceIsNotReady(pool, instance, at.now),
    failed: hasFailed(instance) || undefined,
    hung: isHang(cause) ? cause : undefined,
    oldRun,
    earlierRuns: earlierRuns.length > 0 ? earlierRuns : undefined,
    heartbeatAgeMs: heartbeatAgeOf(working, at.now),
    outputAgeMs: own.outputAgeMs,
    ...countsOf(instance.totals, instance.streak),
    lastRun: lastRun && toPublic(lastRun),
    waitingFor: awaited?.length ? awaited : undefined,
    dependsOn:
      awaitsDependency || (block === 'pause' && !instance.run && desired.awaits.length > 0)
        ? desired.awaits
        : undefined,
  };
}

function programStatus(pool: Readonly<Pool>, group: Group, now: number, { keysOf }: Measure): ProgramStatus {
  const { program, demand, count } = group.desired;
  const ready = now >= programReadyFrom(pool, group);
  return {
    program: program.name,
    group: program.group ?? undefined,
    ready,
    notReady: ready ? undefined : whyProgramIsNotReady(pool, group, now),
    wanted: count,
    ...(demand && { backlog: backlogOf(demand), keys: keysOf?.(program) }),
    ...(demand && program.range && { ...program.range, why: demand.why, surplus: surplusOf(group.desired) }),
    schedule: program.settings.schedule?.expression,
  };
}

function stateName(pool: Readonly<Pool>, isHeld: boolean): StateName {
  if (pool.phase.name === 'finished') return 'finished';
  if (pool.stop) return 'stopping';
  if (allOf(pool).some(({ run }) => run && run.stage !== 'preparing')) return 'running';
  return isHeld ? 'held' : 'waiting';
}

export function mostFailuresInARow(pool: Readonly<Pool>): number {
  return Math.max(0, ...allOf(pool).map((instance) => (instance.retiredFor ? 0 : instance.streak.failures)));
}

export function statusOf(pool: Readonly<Pool>, at: Moment, measure: Measure): Status {
  const { phase, totals, history } = pool;
  const recentRuns = history.recentRuns.map(toPublic);
  const holder = heldBy(pool);
  const state = stateName(pool, holder !== undefined);
  const result = phase.name === 'finished' ? phase.result : holder && state === 'held' ? resultOf(holder) : null;
  const [newest] = allOf(pool)
    .filter(({ run }) => run)
    .sort((one, other) => (other.run?.number ?? 0) - (one.run?.number ?? 0));
  const groups = [...groupsOf(pool).values()];
  const programs = groups.map((group) => programStatus(pool, group, at.now, measure));
  const ready = at.now >= readyFrom(pool);
  return {
    version: 1,
    state,
    live: phase.name !== 'finished',
    ready,
    notReady: ready ? undefined : whyNotReady(pool, at.now),
    backlog: totalBacklog(programs),
    run: Math.max(newest?.run?.number ?? 0, history.runNumber),
    runStartedAt: newest ? startOf(newest, at) : null,
    ...countsOf(totals, { failures: mostFailuresInARow(pool) }),
    reason: result?.reason ?? null,
    exitCode: result?.exitCode ?? null,
    lastRun: recentRuns.at(-1) ?? null,
    lastFailure: history.lastFailure && toPublic(history.lastFailure),
    recentRuns,
    instances: groups.flatMap(({ instances }) =>
      instances.map((instance) => instanceStatus(pool, instance, at, measure)),
    ),
    programs,
  };
}
