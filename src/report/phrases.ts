// The words for runs and endings, shared by the log, the status and the termination message.
import type { Settings } from '../config/options.ts';
import { printDuration } from '../config/quantities.ts';
import { signalName } from '../config/signals.ts';
import { memoryLimit } from '../config/syntaxes.ts';
import { type HangCause, isHang, isRecycle, type Result, type RunRecord, type State } from '../core/instance/state.ts';

/** What reports know besides the state. */
export interface Subject {
  readonly settings: Settings;
  readonly program: string;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** Less exact as it grows: 12ms, 1.2s, 3m12s. */
export function roughly(ms: number): string {
  const grain = ms < 1000 ? 1 : ms < 60_000 ? 100 : 1000;
  return printDuration(Math.round(ms / grain) * grain);
}

export function mebibytes(bytes: number): string {
  return bytes < 1024 * 1024 ? `${bytes} bytes` : `${Math.round(bytes / 1024 / 1024)}Mi`;
}

export function describeHang(settings: Settings, cause: HangCause): string {
  switch (cause) {
    case 'timeout':
      return `ran past --timeout ${printDuration(settings.timeout ?? 0)}`;
    case 'heartbeat-timeout':
      return `did not touch its --heartbeat-file within --heartbeat-timeout ${printDuration(settings.heartbeatTimeout)}`;
    case 'silence-timeout':
      return `printed nothing for --silence-timeout ${printDuration(settings.silenceTimeout ?? 0)}`;
    case 'health-cmd':
      return 'failed --health-cmd 3 times in a row';
  }
}

/** Goes on from the name of the program or the run: "exited with code 3". */
export function describeEnd(settings: Settings, { cause, exitCode, signal, error, outcome }: RunRecord): string {
  if (cause === 'vanished') return 'was running when its supervisor vanished';
  if (cause === 'start') return `could not start: ${error}`;
  if (cause === 'before-run')
    return `was not started: --before-run failed with code ${exitCode}${error ? `: ${error}` : ''}`;
  if (isHang(cause)) return `${describeHang(settings, cause)}, and was ended`;
  if (isRecycle(cause)) {
    const limit = cause === 'max-memory' && settings.maxMemory ? ` ${memoryLimit.print(settings.maxMemory)}` : '';
    return `was recycled by --${cause}${limit}${outcome === 'failed' ? ', but took SIGKILL' : ''}`;
  }
  return signal ? `was killed by ${signal} (code ${exitCode})` : `exited with code ${exitCode}`;
}

/** The same in a few words that need no settings, for tables. */
export function summarizeEnd({ cause, signal, rule }: RunRecord): string {
  const named = cause === 'start' || cause === 'stop' || cause === 'vanished' ? cause : cause && `--${cause}`;
  return [signal, named, rule].filter(Boolean).join(', ');
}

function describeStop({ settings, program }: Subject, state: Readonly<State>): string {
  const last = state.lastCode === null ? undefined : state.history.recentRuns.at(-1);
  const signal = state.stop ? signalName(state.stop.signal) : 'a signal';
  return last
    ? `stopped by ${signal}; in its last run ${program} ${describeEnd(settings, last)}`
    : `stopped by ${signal} before ${program} had started`;
}

/** One sentence, without its full stop. */
export function describeResult(subject: Subject, state: Readonly<State>, { reason, detail }: Result): string {
  const { settings, program } = subject;
  const last = state.history.recentRuns.at(-1);
  const lastEnd = last ? describeEnd(settings, last) : 'did not run';
  const noMore =
    state.streak.runs === settings.maxRuns
      ? `--max-runs ${settings.maxRuns} is reached`
      : `--restart is ${settings.restart}`;
  if (reason === 'InternalError') return `runagain hit a bug of its own and stopped ${program}: ${detail}`;
  if (detail !== undefined) return detail;
  switch (reason) {
    case 'Completed':
    case 'Failed':
      return `${program} ${lastEnd}, and ${noMore}`;
    case 'RetriesExhausted': {
      const failures = `${plural(state.streak.counted, 'time')} in a row (--max-retries ${settings.maxRetries})`;
      return `${program} failed ${failures}; the last time it ${lastEnd}`;
    }
    case 'Stopped':
      return describeStop(subject, state);
    case 'StopTimeout': {
      const signal = state.stop ? signalName(state.stop.signal) : 'a signal';
      return `${program} or a process that it left was still running after ${signal}, and was sent SIGKILL`;
    }
    case 'StartError':
      return `${program} ${lastEnd}`;
    default:
      return `${program} ${lastEnd}, which matched this rule`;
  }
}

/** For a message that will be read only if runagain is killed outright. */
export function describeUnfinished({ program }: Subject, { stop, run, history }: Readonly<State>): string {
  const doing = run
    ? `run ${run.number} of ${program} was going on`
    : `${program} was between runs, after run ${history.runNumber}`;
  if (!stop) return `runagain was killed without warning (by SIGKILL or the OOM killer) while ${doing}`;
  const since = `${signalName(stop.signal)} at ${new Date(stop.atWall).toISOString()}`;
  return `runagain got ${since} and was killed while ${doing}; the grace period may be too short`;
}
