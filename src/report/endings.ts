// The sentence that says how an instance, or the supervisor, has ended.
import { signalName } from '../config/values/signals.ts';
import { type Instance, resultOf } from '../core/instance/instance.ts';
import type { Result } from '../core/instance/state.ts';
import { stayingOf } from '../core/pool/blocks.ts';
import { allOf, type Pool } from '../core/pool/state.ts';
import { describeEnd, plural } from './phrases.ts';
import { about, type Subject } from './subject.ts';

/** One sentence, without its full stop. */
export function describeResult(
  subject: Subject,
  { stop }: Readonly<Pool>,
  instance: Readonly<Instance>,
  { reason, detail }: Result,
): string {
  const described = about(subject, instance.name);
  const { settings, who } = described;
  const { lastRun, streak } = instance;
  const lastEnd = lastRun ? describeEnd(described, lastRun) : 'did not run';
  const signal = stop ? signalName(stop.signal) : 'a signal';
  if (detail !== undefined) return reason === 'WaitTimeout' && subject.plan.isPool ? `${detail}, for ${who}` : detail;
  switch (reason) {
    case 'Completed':
    case 'Failed': {
      if (streak.runs === settings.maxRuns) return `${who} ${lastEnd}, and --max-runs ${settings.maxRuns} is reached`;
      if (settings.once) return `${who} ${lastEnd}, and was to run once`;
      // Nothing else ends a single command that is always to run again.
      if (subject.plan.endsAfterInput && settings.restart === 'always') {
        return `${who} ${lastEnd}, and had read what was typed. To have it run again, give --once=false`;
      }
      return `${who} ${lastEnd}, and --restart is ${settings.restart}`;
    }
    case 'RetriesExhausted': {
      const failures = `${plural(streak.counted, 'time')} in a row (--max-retries ${settings.maxRetries})`;
      return `${who} failed ${failures}; the last time it ${lastEnd}`;
    }
    case 'Stopped':
      return lastRun
        ? `stopped by ${signal}; in its last run ${who} ${lastEnd}`
        : `stopped by ${signal} before ${who} had started`;
    case 'StopTimeout':
      return `${who} or a process that it left was still running after ${signal}, and was sent SIGKILL`;
    case 'StartError':
      return `${who} ${lastEnd}`;
    default:
      return `${who} ${lastEnd}, which matched this rule`;
  }
}

/** `decider` is the instance whose result this is. */
export function describeEnding(
  subject: Subject,
  pool: Readonly<Pool>,
  result: Result,
  decider: Instance | null | undefined,
): string {
  if (result.reason === 'InternalError') {
    return `runagain hit a bug of its own and stopped ${subject.plan.isPool ? 'every run' : subject.commandNames[0]}: ${result.detail}`;
  }
  if (!decider) return result.detail ?? '';
  const sentence = describeResult(subject, pool, decider, result);
  const isOneOfMany = result.reason === 'Completed' && result.detail === undefined && stayingOf(pool).length > 1;
  return isOneOfMany ? `the work of every instance is done; ${sentence}` : sentence;
}

function describeWork(subject: Subject, pool: Readonly<Pool>): string {
  const running = allOf(pool).filter(({ run }) => run);
  const [first] = running;
  if (first?.run && running.length === 1)
    return `run ${first.run.number} of ${about(subject, first.name).who} was going on`;
  if (first)
    return `${running.length} runs were going on, in ${running
      .map(({ key }) => key)
      .slice(0, 8)
      .join(', ')}${running.length > 8 ? ' and others' : ''}`;
  return `${subject.plan.isPool ? 'every instance' : subject.commandNames[0]} was between runs, after run ${pool.history.runNumber}`;
}

/** For a message that will be read only if runagain is killed outright. */
export function describeUnfinished(subject: Subject, pool: Readonly<Pool>): string {
  const { stop } = pool;
  const doing = describeWork(subject, pool);
  if (!stop) return `runagain was killed without warning (by SIGKILL or the OOM killer) while ${doing}`;
  const decider = pool.instances[pool.decidedBy ?? -1];
  const result = decider && resultOf(decider);
  if (decider && result) {
    return `${describeResult(subject, pool, decider, result)}; runagain was stopping the others, and was killed while ${doing}`;
  }
  const since = `${signalName(stop.signal)} at ${new Date(stop.atWall).toISOString()}`;
  return `runagain got ${since} and was killed while ${doing}; the grace period may be too short`;
}
