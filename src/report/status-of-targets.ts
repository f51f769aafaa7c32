// Narrows a status to the instances that `runagain status TARGET` names.
import { quote } from '../config/values/raw-setting.ts';
import { printName } from '../core/instance/state.ts';
import { isTarget, isWholeTarget } from '../core/pool/targets.ts';
import { listOf } from './phrases.ts';
import { type InstanceStatus, type PublicRun, type StateName, type Status, totalBacklog } from './status.ts';

/** A stop and an end are everybody's. Otherwise the supervisor may be running or held only for the sake of others. */
function stateOf({ state }: Status, instances: readonly InstanceStatus[]): StateName {
  if (state !== 'running' && state !== 'held') return state;
  if (state === 'running' && instances.some(({ runStartedAt }) => runStartedAt !== null)) return state;
  return instances.some(({ detail }) => detail === 'held') ? 'held' : 'waiting';
}

/** A program that is named as a whole is judged as one, so --min-ready counts. Returns what is wrong with a bad target. */
export function statusFor(status: Status, targets: readonly string[]): Status | string {
  const { programs: all = [] } = status;
  const names = new Set([...all, ...status.instances].map(({ program }) => program));
  const unknown = targets.find(
    (target) =>
      !status.instances.some((each) => isTarget(target, each, names)) &&
      !all.some((each) => isWholeTarget(target, each)),
  );
  if (unknown !== undefined)
    return `${quote(unknown)} names no instance. There are ${listOf([...names]) || 'no programs'}`;
  const instances = status.instances.filter((each) => targets.some((target) => isTarget(target, each, names)));
  const wholes = all.filter((each) => targets.some((target) => isWholeTarget(target, each)));
  const singles = instances.filter(({ program }) => !wholes.some((whole) => whole.program === program));
  const [notReady] = [
    ...wholes.filter(({ ready }) => !ready).map((each) => each.notReady ?? each.program),
    ...singles
      .filter(({ ready }) => !ready)
      .map((each) => `${printName(each)} ${each.notReady ?? `is ${each.detail}`}`),
  ];
  // A single command's runs name no instance.
  const isOwn = (run: PublicRun | null): run is PublicRun =>
    run !== null &&
    (run.program === undefined ||
      wholes.some(({ program }) => program === run.program) ||
      instances.some(({ program, instance }) => program === run.program && instance === run.instance));
  const known = [status.lastFailure, ...status.recentRuns, ...instances.map(({ lastRun }) => lastRun)].filter(isOwn);
  const runs = [...new Map(known.map((run) => [run.run, run])).values()].toSorted((one, other) => one.run - other.run);
  const sum = (count: (instance: InstanceStatus) => number): number =>
    instances.reduce((total, each) => total + count(each), 0);
  const [newest] = instances
    .filter(({ runStartedAt }) => runStartedAt !== null)
    .toSorted((one, other) => (other.run ?? 0) - (one.run ?? 0));
  const programs = status.programs?.filter(
    (each) => wholes.includes(each) || instances.some(({ program }) => program === each.program),
  );
  const state = stateOf(status, instances);
  return {
    ...status,
    state,
    ...(state !== status.state && { reason: null, exitCode: null }),
    ready: status.live && notReady === undefined,
    notReady,
    backlog: totalBacklog(programs ?? []),
    run: Math.max(runs.at(-1)?.run ?? 0, ...instances.map(({ run }) => run ?? 0)),
    runStartedAt: newest?.runStartedAt ?? null,
    cleanExits: sum(({ cleanExits }) => cleanExits),
    recycles: sum(({ recycles }) => recycles),
    failures: sum(({ failures }) => failures),
    consecutiveFailures: Math.max(0, ...instances.map(({ consecutiveFailures }) => consecutiveFailures)),
    lastRun: runs.at(-1) ?? null,
    lastFailure: runs.findLast(({ outcome }) => outcome === 'failed') ?? null,
    recentRuns: runs.slice(-status.recentRuns.length),
    instances,
    programs,
  };
}
