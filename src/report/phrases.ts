// The words for runs, shared by the log, the status and the termination message.
import { printDuration, printSize } from '../config/values/quantities.ts';
import { memoryLimit } from '../config/values/syntaxes.ts';
import { type HangCause, isHang, isRecycle, type RecycleCause, type RunRecord } from '../core/instance/state.ts';
import { type About, about, type Subject } from './subject.ts';

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

const MOST_NAMED = 4;

export function listOf(names: readonly string[]): string {
  const more = names.length - MOST_NAMED;
  return names.slice(0, MOST_NAMED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** Less exact as it grows: 12ms, 1.2s, 3m12s. */
export function roughly(ms: number): string {
  const grain = ms < 1000 ? 1 : ms < 60_000 ? 100 : 1000;
  return printDuration(Math.round(ms / grain) * grain);
}

export function mebibytes(bytes: number): string {
  return bytes < 1024 * 1024 ? `${bytes} bytes` : `${Math.round(bytes / 1024 / 1024)}Mi`;
}

export function describeHang(instance: About, cause: HangCause): string {
  const { settings } = instance;
  switch (cause) {
    case 'timeout':
      return `ran past --timeout ${printDuration(settings.timeout ?? 0)}`;
    case 'heartbeat-timeout':
      return `did not touch its --heartbeat-file within --heartbeat-timeout ${printDuration(settings.heartbeatTimeout)} (the file is ${instance.heartbeatFile()})`;
    case 'silence-timeout':
      return `printed nothing for --silence-timeout ${printDuration(settings.silenceTimeout ?? 0)}`;
    case 'health-cmd':
      return 'failed --health-cmd 3 times in a row';
    case 'ready-timeout':
      return `did not pass --ready-cmd within --ready-timeout ${printDuration(settings.readyTimeout)}`;
  }
}

/** The option or the control command that asked for a recycle. */
export function describeRecycler(cause: RecycleCause): string {
  if (cause === 'backlog') return 'a smaller backlog';
  return cause === 'restart' || cause === 'pause' || cause === 'scale' || cause === 'reload'
    ? `runagain ${cause}`
    : `--${cause}`;
}

function describeOom({ settings }: About, limit: number | undefined): string {
  if (limit === undefined)
    return "was killed by the kernel's OOM killer (code 137). Set a memory limit, and --max-memory 80% to recycle it in time";
  const fix = settings.maxMemory
    ? `Lower --max-memory ${memoryLimit.print(settings.maxMemory)}, or raise the limit`
    : 'Use --max-memory 80% to recycle it in time';
  return `was killed by the kernel's OOM killer (code 137) at the memory limit of ${printSize(limit)}. ${fix}`;
}

/** Goes on from the name of the program or the run: "exited with code 3". */
export function describeEnd(instance: About, record: RunRecord): string {
  const { cause, exitCode, signal, error, outcome } = record;
  const { maxMemory } = instance.settings;
  if (cause === 'vanished') return 'was running when its supervisor vanished';
  if (cause === 'start') return `could not start: ${error}`;
  if (cause === 'oom') return describeOom(instance, record.memoryLimit);
  if (cause === 'job-timeout') return `ended itself because a job ran past its timeout (code ${exitCode})`;
  if (cause === 'before-run')
    return `was not started: --before-run failed with code ${exitCode}${error ? `: ${error}` : ''}`;
  if (isHang(cause)) return `${describeHang(instance, cause)}, and was ended`;
  if (isRecycle(cause)) {
    const limit = cause === 'max-memory' && maxMemory ? ` ${memoryLimit.print(maxMemory)}` : '';
    const asker = describeRecycler(cause) + limit;
    const wasKilled = outcome === 'failed' || signal === 'SIGKILL';
    if (cause !== 'pause' && cause !== 'scale' && cause !== 'backlog')
      return `was recycled by ${asker}${wasKilled ? ', but took SIGKILL' : ''}`;
    if (wasKilled) return `was asked to end by ${asker}, but took SIGKILL`;
    // A shell reports the death of its worker as a code above 128.
    const death = signal ? `died of ${signal}` : (exitCode ?? 0) > 128 && `exited with code ${exitCode}`;
    return death ? `was asked to end by ${asker}, and ${death}` : `was drained by ${asker}`;
  }
  return signal ? `was killed by ${signal} (code ${exitCode})` : `exited with code ${exitCode}`;
}

export function describeRun(subject: Subject, record: RunRecord): string {
  return `run ${record.run} ${describeEnd(about(subject, record), record)}`;
}

/** The same in a few words that need no settings, for tables. */
export function summarizeEnd({ cause, signal, rule }: RunRecord): string {
  const isOption = isHang(cause) || cause === 'before-run';
  return [signal, isRecycle(cause) ? describeRecycler(cause) : isOption ? `--${cause}` : cause, rule]
    .filter(Boolean)
    .join(', ');
}
