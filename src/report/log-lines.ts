import { printDuration } from '../config/quantities.ts';
import { signalName } from '../config/signals.ts';
import { SHORT_RUNS_ALLOWED } from '../core/instance/delays.ts';
import type { Notice } from '../core/protocol.ts';
import type { Result, RunRecord, State } from '../core/instance/state.ts';
import { describeEnd, describeHang, describeResult, mebibytes, roughly, type Subject } from './phrases.ts';

export type Level = 'debug' | 'info' | 'warn' | 'error';

export interface LogLine {
  readonly level: Level;
  readonly msg: string;
  readonly fields: { readonly event: string } & Readonly<Record<string, unknown>>;
}

export function line(level: Level, event: string, msg: string, fields: object = {}): LogLine {
  return { level, msg, fields: { event, ...fields } };
}

function runEnded({ settings }: Subject, record: RunRecord, delayMs: number | null): LogLine {
  const { run, outcome, exitCode, signal, durationMs, cause, rule } = record;
  const next = delayMs === null ? '' : delayMs === 0 ? '; running again' : `; running again in ${roughly(delayMs)}`;
  const lasted = cause === 'start' || cause === 'before-run' ? '' : ` after ${roughly(durationMs)}`;
  const msg = `run ${run} ${describeEnd(settings, record)}${lasted}${rule ? ` (${rule})` : ''}${next}`;
  const level = outcome === 'failed' && cause !== 'stop' ? 'warn' : 'info';
  return line(level, 'run.ended', msg, { run, outcome, exitCode, signal, durationMs, delayMs, cause, rule });
}

export function resultLine(
  event: 'finished' | 'held',
  subject: Subject,
  state: Readonly<State>,
  result: Result,
): LogLine {
  const { reason, exitCode } = result;
  const msg = `${reason}: ${describeResult(subject, state, result)}${event === 'held' ? '; holding until stopped' : ''}`;
  return line(exitCode === 0 || reason === 'Stopped' ? 'info' : 'error', event, msg, { reason, exitCode });
}

export function noticeLine(subject: Subject, state: Readonly<State>, notice: Notice): LogLine {
  const { settings, program } = subject;
  const { event } = notice;
  switch (event) {
    case 'run.started':
      return line('debug', event, `run ${notice.run} started`, notice);
    case 'run.ended':
      return runEnded(subject, notice.record, notice.delayMs);
    case 'run.recycling':
      return line('debug', event, `asking run ${notice.run} to end, for --${notice.cause}`, notice);
    case 'run.hung':
      return line('warn', event, `run ${notice.run} ${describeHang(settings, notice.cause)}; ending it`, notice);
    case 'run.killing': {
      const who = notice.onlyLeftovers ? `what run ${notice.run} left behind` : `run ${notice.run}`;
      return line('warn', event, `${who} did not end when asked; sending SIGKILL`, { run: notice.run });
    }
    case 'output.congested':
      return line('warn', event, 'the reader of stdout or stderr is over 1 MiB behind, so a next run waits for it');
    case 'recycle.slow':
      return line(
        'warn',
        event,
        `run ${notice.run} was asked to end 30s ago. Set --stop-timeout to bound the wait`,
        notice,
      );
    case 'spin': {
      const limit = `--min-uptime ${printDuration(settings.minUptime)}`;
      const what = `${program} exited cleanly within ${limit} ${SHORT_RUNS_ALLOWED} times in a row`;
      return line('warn', event, `${what}, so its starts are now spaced that far apart. --min-uptime 0 turns this off`);
    }
    case 'memory.atStart': {
      const what = `${program} uses ${mebibytes(notice.used)} as soon as it starts, over --max-memory (${mebibytes(notice.limit)})`;
      return line(
        'warn',
        event,
        `${what}, so each such run is followed by a pause of --min-uptime. Raise the limit`,
        notice,
      );
    }
    case 'hook.failed':
      return line(
        'warn',
        event,
        `--${notice.hook} failed with code ${notice.exitCode}${notice.error ? `: ${notice.error}` : ''}`,
        notice,
      );
    case 'stopping':
      return line('debug', event, `stopping on ${signalName(notice.signal)}`, { signal: signalName(notice.signal) });
    case 'held':
      return resultLine(event, subject, state, notice.result);
  }
}

export function asText({ level, msg }: LogLine): string {
  return `runagain: ${level === 'warn' ? 'warning: ' : level === 'error' ? 'error: ' : ''}${msg}\n`;
}
