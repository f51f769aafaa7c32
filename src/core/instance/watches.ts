// Decides when a live run is to be called hung. Hangs are timed on a clock of their own, which stands
// still while the container is paused or a stalled reader blocks the command.
import type { Settings } from '../../config/options/options.ts';
import { jittered } from './delays.ts';
import { abandonCheck, runVariables, startHook } from './hooks.ts';
import type { Sample } from '../protocol.ts';
import type { HangCause, Run, WatchClock } from './state.ts';
import type { Transition } from './transition.ts';

const LONGEST_PERIOD_MS = 1000;
const FAILED_CHECKS_ALLOWED = 3;
// A reader that takes less than this between two samples, while the command's pipe is full, is the one at fault.
const HEALTHY_READER_BYTES = 64 * 1024;

/** Infinity if nothing needs samples. */
function samplePeriod(settings: Settings): number {
  const { timeout, silenceTimeout, heartbeatFile, heartbeatTimeout, healthCmd, healthInterval } = settings;
  const shortest = Math.min(
    timeout ?? Infinity,
    silenceTimeout ?? Infinity,
    heartbeatFile === null ? Infinity : heartbeatTimeout,
    healthCmd === null ? Infinity : healthInterval * FAILED_CHECKS_ALLOWED,
  );
  return shortest === Infinity ? Infinity : Math.min(LONGEST_PERIOD_MS, Math.max(10, shortest / 10));
}

function startChecks(transition: Transition, run: Run): void {
  const { settings } = transition;
  if (settings.maxLifetime !== null && run.cause === null)
    transition.setTimer('lifetime', jittered(settings, settings.maxLifetime, transition.at.random));
  if (settings.readyCmd === null) awaitHealthCheck(transition);
  else if (run.cause === null) {
    transition.setTimer('ready-timeout', settings.readyTimeout);
    startReadyCheck(transition, run);
  }
}

export function startWatches(transition: Transition, run: Run): void {
  if (transition.stopSignal === null) startChecks(transition, run);
  if (samplePeriod(transition.settings) !== Infinity) transition.emit({ type: 'sample', run: run.number });
}

export function stopWatches(transition: Transition): void {
  transition.clearTimer('sample');
  stopChecks(transition);
}

/** Every watch but the timeouts, which samples measure. */
export function stopChecks(transition: Transition): void {
  transition.clearTimer('lifetime');
  transition.clearTimer('health');
  stopReadyChecks(transition);
  abandonCheck(transition);
}

export function stopReadyChecks(transition: Transition): void {
  transition.clearTimer('ready');
  transition.clearTimer('ready-timeout');
  if (transition.state.hook?.name === 'ready-cmd') abandonCheck(transition);
}

export function startReadyCheck(transition: Transition, run: Run): void {
  const { readyCmd } = transition.settings;
  if (readyCmd !== null)
    startHook(transition, 'ready-cmd', readyCmd, runVariables(run.number, transition.state.streak));
}

export function countReadyCheck(transition: Transition, run: Run, passed: boolean): void {
  const { now } = transition.at;
  // Nothing tells us when a server is ready. The pause grows with the wait, so it adds at most a quarter to it.
  if (!passed)
    return transition.setTimer('ready', Math.ceil(Math.min(LONGEST_PERIOD_MS, 20 + (now - run.startedAt) / 4)));
  run.readyAt = now;
  stopReadyChecks(transition);
  transition.notice({ event: 'run.ready', run: run.number });
  awaitHealthCheck(transition);
}

function awaitHealthCheck(transition: Transition): void {
  const { healthCmd, healthInterval } = transition.settings;
  if (healthCmd !== null) transition.setTimer('health', healthInterval);
}

function advance(clock: WatchClock | null, sample: Sample, now: number, period: number): WatchClock {
  const { printed, taken, heartbeat } = sample;
  if (!clock) {
    const zero = { activeMs: 0, printedAtMs: 0, heartbeatAtMs: 0, blockedByReader: false };
    return { ...zero, printed, taken, heartbeat, sampledAt: now };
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
export function takeSample(transition: Transition, run: Run, sample: Sample): HangCause | null {
  const period = samplePeriod(transition.settings);
  const clock = advance(run.watch, sample, transition.at.now, period);
  run.watch = clock;
  const left = timeLeft(transition.settings, clock);
  const expired = left.find(([, ms]) => ms <= 0);
  if (expired) return expired[0];
  // Samples fall on a common beat, so that all instances share one wake-up.
  const nextBeat = 1.5 * period - ((transition.at.now + period / 2) % period);
  const soonest = clock.blockedByReader ? nextBeat : Math.min(nextBeat, ...left.map(([, ms]) => ms));
  transition.setTimer('sample', Math.ceil(soonest));
  return null;
}

export function startHealthCheck(transition: Transition, run: Run): void {
  const { healthCmd } = transition.settings;
  if (healthCmd !== null)
    startHook(transition, 'health-cmd', healthCmd, runVariables(run.number, transition.state.streak));
}

/** Returns whether the run has now failed too many checks. */
export function countHealthCheck(transition: Transition, run: Run, passed: boolean): boolean {
  run.failedChecks = passed || run.watch?.blockedByReader ? 0 : run.failedChecks + 1;
  if (run.failedChecks >= FAILED_CHECKS_ALLOWED) return true;
  awaitHealthCheck(transition);
  return false;
}
