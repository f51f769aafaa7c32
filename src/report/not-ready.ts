// Says which instance keeps the supervisor from being ready, and why.
import { hasFailed, type Instance, reasonToWait, resultOf } from '../core/instance/instance.ts';
import { isHang, type Run } from '../core/instance/state.ts';
import { passesAt } from '../core/instance/trial.ts';
import { activeOf, blockOf } from '../core/pool/blocks.ts';
import { type Desired, modeOf } from '../core/pool/desired.ts';
import { allowsReadyFrom, isExcused, readyFromOf, upFrom } from '../core/pool/readiness.ts';
import { isRedisDown, knownRedisOf } from '../core/pool/redis.ts';
import { desiredOf, type Group, groupsOf, type Pool } from '../core/pool/state.ts';
import { plural } from './phrases.ts';

const describeOutage = (desired: Desired): string | null =>
  isRedisDown(desired) ? `waits for ${knownRedisOf(desired)?.name}` : null;

function describeAwaited(desired: Desired): string {
  const each = desired.awaits.map(
    ({ program, condition }) => `${program} to ${condition === 'ready' ? 'be ready' : 'complete'}`,
  );
  return each.length > 0
    ? `waits for ${each.join(' and ')}`
    : (describeOutage(desired) ?? 'has had no run that worked');
}

function describeFailures({ streak, lastRun }: Instance): string {
  // A recycle leaves the count as it is, so the last run need not be one of them.
  const code = lastRun?.outcome === 'failed' ? `, the last with code ${lastRun.exitCode}` : '';
  return `${plural(streak.failures, 'failure')} in a row${code}`;
}

function whyBetweenRuns(pool: Readonly<Pool>, instance: Instance): string {
  const { waitingFor, lastRun, name } = instance;
  const desired = desiredOf(pool, instance);
  const reason = reasonToWait(instance, blockOf(pool, instance));
  switch (reason) {
    case 'retired':
    case 'removed':
      return 'is draining, and is no longer wanted';
    case 'pause':
      return modeOf(desired, name.instance) === 'unstarted'
        ? 'has autostart=false, and has not been started'
        : 'is paused';
    case 'together':
      return 'waits for the others to drain, in a restart --together';
    case 'dependency':
      return describeAwaited(desired);
    case 'reader':
      return 'waits for the reader of its output';
    case 'target':
      return waitingFor?.length ? `waits for ${waitingFor.join(', ')}` : 'is starting';
    case 'delay':
    case 'schedule':
    case null:
      return lastRun?.outcome === 'failed' ? `is in backoff after ${describeFailures(instance)}` : 'is between runs';
  }
}

function whyRunning(pool: Readonly<Pool>, instance: Instance, run: Run, now: number): string {
  if (isHang(run.cause)) return `is being ended as hung, by --${run.cause}`;
  if (run.exit) return `has exited with code ${run.exit.exitCode}`;
  if (run.stage !== 'alive') return 'is starting';
  if (run.cause === 'pause') return 'is still draining after a pause';
  const { readyCmd, readyAfter } = instance.program.settings;
  if (run.readyAt === null && readyCmd !== null) return 'has not passed --ready-cmd yet';
  const left = (time: number): string =>
    time > now && time < Infinity ? `, with ${Math.ceil((time - now) / 1000)}s left` : '';
  const upAt = upFrom(pool, instance);
  if (instance.streak.failures > 0) return `has yet to prove itself after ${describeFailures(instance)}${left(upAt)}`;
  // Starting a failed instance clears its count, but not the time that it must last.
  const isAfterFailure = readyCmd === null && (instance.readyAfterMs ?? 0) > (readyAfter ?? 0);
  if (isAfterFailure) return `has yet to prove itself after a failure${left(upAt)}`;
  if (now < upAt) return `has not lasted --ready-after yet${left(upAt)}`;
  return `has yet to prove itself${left(passesAt(instance, false))}`;
}

/** Goes on from the instance's name. */
export function whyInstanceIsNotReady(pool: Readonly<Pool>, instance: Instance, now: number): string {
  const { run, isOnProbation, trial } = instance;
  const result = resultOf(instance);
  if (result?.reason === 'DependencyFailed') return `has failed for good: ${result.detail}`;
  if (result && hasFailed(instance)) return `has failed for good (${result.reason}, code ${result.exitCode})`;
  if (pool.stop) return 'is stopping';
  const block = blockOf(pool, instance);
  const isHeld = block !== null && block !== 'dependency';
  const outage = block === null && describeOutage(desiredOf(pool, instance));
  if (outage) return outage;
  const why = run && !isHeld ? whyRunning(pool, instance, run, now) : whyBetweenRuns(pool, instance);
  return isOnProbation && trial.hasFailed && block === null ? `is failing, and ${why}` : why;
}

/** Names the worst of those that are not ready. */
function blame(pool: Readonly<Pool>, suspects: readonly Instance[], now: number): string | undefined {
  const instances = suspects.filter((instance) => now < readyFromOf(pool, instance) && !isExcused(pool, instance));
  const culprit = instances.find(hasFailed) ?? instances.find((each) => now < upFrom(pool, each)) ?? instances[0];
  const others =
    instances.length > 1
      ? `, and ${plural(instances.length - 1, 'other')} ${instances.length === 2 ? 'is' : 'are'} not ready`
      : '';
  return culprit && `${culprit.key} ${whyInstanceIsNotReady(pool, culprit, now)}${others}`;
}

export function whyProgramIsNotReady(pool: Readonly<Pool>, { desired, instances }: Group, now: number): string {
  if (pool.stop) return 'stopping';
  const active = activeOf(pool, instances);
  const idle = desired.isRemoved ? 'has been removed' : desired.mode === 'run' ? describeAwaited(desired) : 'is paused';
  return blame(pool, active.length > 0 ? active : instances, now) ?? `${desired.program.name} ${idle}`;
}

export function whyNotReady(pool: Readonly<Pool>, now: number): string {
  if (pool.phase.name === 'new') return 'starting';
  if (pool.stop) return pool.phase.name === 'finished' ? 'finished' : 'stopping';
  const groups = [...groupsOf(pool).values()];
  const blocking = groups.filter((group) => now < allowsReadyFrom(pool, group));
  // With nothing in the way, the trouble is that no instance at all is ready.
  const essential = groups.filter(({ desired }) => desired.program.settings.essential);
  const needed = essential.length > 0 ? essential : groups;
  const suspects =
    blocking.length > 0
      ? blocking.flatMap(({ instances }) => activeOf(pool, instances))
      : needed.flatMap(({ instances }) => instances);
  const idle = (blocking.length > 0 ? blocking : needed).find(
    ({ desired }) => desired.count === 0 || isRedisDown(desired),
  );
  return blame(pool, suspects, now) ?? (idle ? whyProgramIsNotReady(pool, idle, now) : 'no program is running');
}
