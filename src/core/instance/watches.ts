// Decides when a live run is to be recycled or called hung. Hangs are timed on a clock of their own, which stands
// still while the container is paused or a stalled reader blocks the command.
import type { Settings } from '../../config/options.ts';
import { jittered } from './delays.ts';
import { abandonHook, runVariables, startHook } from './hooks.ts';
import type { Sample } from '../protocol.ts';
import type { HangCause, Run, WatchClock } from './state.ts';
import type { Transition } from './transition.ts';

const MEMORY_INTERVAL_MS = 1000;
const FAILED_CHECKS_ALLOWED = 3;
// A reader that takes less than this between two samples, while the command's pipe is full, is the one at fault.
const HEALTHY_READER_BYTES = 64 * 1024;

/** Infinity if nothing needs samples. */
function samplePeriod(settings: Settings): number {
  const { timeout, silenceTimeout, heartbeatFile, heartbeatTimeout, healthCmd, healthInterval, maxMemory } = settings;
  const shortest = Math.min(
    timeout ?? Infinity,
    silenceTimeout ?? Infinity,
    heartbeatFile === null ? Infinity : heartbeatTimeout,
    healthCmd === null ? Infinity : healthInterval * FAILED_CHECKS_ALLOWED,
  );
  if (shortest === Infinity && maxMemory === null) return Infinity;
  return Math.min(MEMORY_INTERVAL_MS, Math.max(10, shortest / 10));
}

export function startWatches(transition: Transition, run: Run): void {
  const { settings } = transition;
  if (settings.maxLifetime !== null)
    transition.setTimer('lifetime', jittered(settings, settings.maxLifetime, transition.at.random));
  if (settings.healthCmd !== null) transition.setTimer('health', settings.healthInterval);
  if (samplePeriod(settings) !== Infinity) transition.emit({ type: 'sample', run: run.number, memory: false });
}

export function stopWatches(transition: Transition): void {
  transition.clearTimer('lifetime');
  transition.clearTimer('sample');
  transition.clearTimer('health');
  if (transition.state.hook?.name === 'health-cmd') abandonHook(transition);
}

export function requestSample(transition: Transition, run: Run): void {
  const sinceMemory = transition.at.now - (run.watch?.memorySampledAt ?? run.startedAt);
  const memoryIsDue = sinceMemory >= MEMORY_INTERVAL_MS - samplePeriod(transition.settings) / 2;
  transition.emit({
    type: 'sample',
    run: run.number,
    memory: transition.settings.maxMemory !== null && run.cause === null && memoryIsDue,
  });
}

function advance(clock: WatchClock | null, sample: Sample, now: number, period: number): WatchClock {
  const { printed, taken, heartbeat } = sample;
  if (!clock) {
    const zero = { activeMs: 0, printedAtMs: 0, heartbeatAtMs: 0, memorySamples: 0, blockedByReader: false };
    return { ...zero, printed, taken, heartbeat, sampledAt: now, memorySampledAt: now };
  }
  const elapsed = now - clock.sampledAt;
  const wasPaused = elapsed > 2 * period;
  const blockedByReader = sample.pipeFull && taken - clock.taken < HEALTHY_READER_BYTES;
  const activeMs = clock.activeMs + (blockedByReader ? 0 : wasPaused ? period : elapsed);
  return {
    sampledAt: now,
    activeMs,
    blockedByReader,
    printed,
    printedAtMs: printed === clock.printed ? clock.printedAtMs : activeMs,
    taken,
    heartbeat: heartbeat ?? clock.heartbeat,
    heartbeatAtMs: heartbeat === null || heartbeat === clock.heartbeat ? clock.heartbeatAtMs : activeMs,
    memorySampledAt: sample.memory ? now : clock.memorySampledAt,
    memorySamples: clock.memorySamples + (sample.memory ? 1 : 0),
  };
}

function timeLeft(settings: Settings, clock: WatchClock): readonly (readonly [HangCause, number])[] {
  const heartbeatTimeout = settings.heartbeatFile === null ? Infinity : settings.heartbeatTimeout;
  return [
    ['timeout', (settings.timeout ?? Infinity) - clock.activeMs],
    ['heartbeat-timeout', clock.heartbeatAtMs + heartbeatTimeout - clock.activeMs],
    ['silence-timeout', clock.printedAtMs + (settings.silenceTimeout ?? Infinity) - clock.activeMs],
  ];
}

/** Returns the watch that fires, if one does. */
export function takeSample(transition: Transition, run: Run, sample: Sample): HangCause | 'max-memory' | null {
  const period = samplePeriod(transition.settings);
  const clock = advance(run.watch, sample, transition.at.now, period);
  run.watch = clock;
  const left = timeLeft(transition.settings, clock);
  const expired = left.find(([, ms]) => ms <= 0);
  if (expired) return expired[0];
  const soonest = clock.blockedByReader ? period : Math.min(period, ...left.map(([, ms]) => ms));
  transition.setTimer('sample', Math.ceil(soonest));
  if (!sample.memory || sample.memory.used <= sample.memory.limit) return null;
  if (clock.memorySamples === 1) transition.noticeOnce({ event: 'memory.atStart', ...sample.memory });
  return 'max-memory';
}

export function startHealthCheck(transition: Transition, run: Run): void {
  const { healthCmd } = transition.settings;
  if (healthCmd !== null) startHook(transition, 'health-cmd', healthCmd, runVariables(transition, run.number));
}

/** Returns whether the run has now failed too many checks. */
export function countHealthCheck(transition: Transition, run: Run, passed: boolean): boolean {
  run.failedChecks = passed || run.watch?.blockedByReader ? 0 : run.failedChecks + 1;
  if (run.failedChecks >= FAILED_CHECKS_ALLOWED) return true;
  transition.setTimer('health', transition.settings.healthInterval);
  return false;
}
