import type { Settings } from '../../config/options/options.ts';
import { exitCodeOf, SIGKILL } from '../../config/values/signals.ts';
import type { Instance } from './instance.ts';
import { isRecycle, type Next, type Result, type Run } from './state.ts';
import { isJob } from './verdict.ts';

export function holdsOn({ hold }: Settings, result: Result): boolean {
  return hold === 'always' || hold === (result.exitCode === 0 ? 'success' : 'failure');
}

/** Whether exit code 0 from runagain would say that the work is done. */
export function hasAnEnd(settings: Settings): boolean {
  return isJob(settings) || (settings.restart === 'always' && settings.maxRuns !== null);
}

export function runsOnce({ restart, onFailureMeansJob, schedule }: Settings): boolean {
  return restart === 'never' && onFailureMeansJob && schedule === null;
}

function codeOfStop({ program: { settings }, lastCode }: Instance, signal: number, run: Run | null): number {
  const mayIdle = settings.schedule !== null || (settings.stopSignalIsClean && !settings.essential);
  if (mayIdle && !run) return 0;
  // A command that runs once has the last word only if it was the stop that ended it.
  const wasToRunAgain = !run || (isRecycle(run.cause) && run.cause !== 'max-lifetime');
  const isUnfinished = hasAnEnd(settings) || (runsOnce(settings) && wasToRunAgain);
  return lastCode === null || (lastCode === 0 && isUnfinished) ? exitCodeOf(signal) : lastCode;
}

/** `next` is what would have happened without the stop. `run` is the one that was going on when the stop came. */
export function resultOfStop(instance: Instance, signal: number, next: Next, run: Run | null): Result {
  if (run?.killed) return { reason: 'StopTimeout', exitCode: exitCodeOf(SIGKILL) };
  // The work had come to its own end, and the stop interrupted nothing.
  if ('result' in next) return next.result;
  return { reason: 'Stopped', exitCode: instance.program.settings.stopExitCode ?? codeOfStop(instance, signal, run) };
}
