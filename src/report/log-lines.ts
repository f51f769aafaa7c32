import { printDuration } from '../config/values/quantities.ts';
import { signalName } from '../config/values/signals.ts';
import { SHORT_RUNS_ALLOWED } from '../core/instance/delays.ts';
import { printName, type Result, type RunRecord } from '../core/instance/state.ts';
import type { Notice } from '../core/notices.ts';
import type { Pool } from '../core/pool/state.ts';
import type { Origin } from '../core/protocol.ts';
import { WHY_THIS_SIZE } from './backlog-words.ts';
import { describeEnding, describeResult } from './endings.ts';
import { leftoverLine, nameProcesses } from './leftover-lines.ts';
import { describeEnd, describeHang, describeRecycler, listOf, mebibytes, plural, roughly } from './phrases.ts';
import { type About, about, type Subject } from './subject.ts';

export type Level = 'debug' | 'info' | 'warn' | 'error';

export interface LogLine {
  readonly level: Level;
  readonly msg: string;
  readonly fields: { readonly event: string } & Readonly<Record<string, unknown>>;
}

export function line(level: Level, event: string, msg: string, fields: object = {}): LogLine {
  return { level, msg, fields: { event, ...fields } };
}

function runEnded(instance: About, record: RunRecord, delayMs: number | null): LogLine {
  const { run, outcome, exitCode, signal, durationMs, cause, rule } = record;
  const next = delayMs === null ? '' : delayMs === 0 ? '; running again' : `; running again in ${roughly(delayMs)}`;
  const lasted = cause === 'start' || cause === 'before-run' || cause === 'oom' ? '' : ` after ${roughly(durationMs)}`;
  const msg = `run ${run} ${describeEnd(instance, record)}${lasted}${rule ? ` (${rule})` : ''}${next}`;
  const level = (outcome === 'failed' && cause !== 'stop') || cause === 'job-timeout' ? 'warn' : 'info';
  return line(level, 'run.ended', msg, { run, outcome, exitCode, signal, durationMs, delayMs, cause, rule });
}

function resultLine(event: string, { reason, exitCode }: Result, sentence: string): LogLine {
  return line(exitCode === 0 || reason === 'Stopped' ? 'info' : 'error', event, `${reason}: ${sentence}`, {
    reason,
    exitCode,
  });
}

export function finishedLine(subject: Subject, pool: Readonly<Pool>, result: Result): LogLine {
  const decider = pool.instances[pool.decidedBy ?? -1];
  const { level, msg, fields } = resultLine('finished', result, describeEnding(subject, pool, result, decider));
  return { level, msg, fields: { ...fields, ...(subject.plan.isPool && decider?.name) } };
}

function ordinaryLine(instance: About, notice: Exclude<Notice, { readonly result: Result }>): LogLine {
  const { settings, command } = instance;
  const { event } = notice;
  switch (event) {
    case 'run.started':
      return line('debug', event, `run ${notice.run} started`, notice);
    case 'run.ready':
      return line('debug', event, `run ${notice.run} is ready`, notice);
    case 'run.stopping':
      return line('debug', event, `asking run ${notice.run} to end, for the stop`, notice);
    case 'run.ended':
      return runEnded(instance, notice.record, notice.delayMs);
    case 'run.recycling':
      return line('debug', event, `asking run ${notice.run} to end, for ${describeRecycler(notice.cause)}`, notice);
    case 'run.hung': {
      const { run, cause } = notice;
      const advice = notice.isBufferedPython
        ? '. Python keeps its output in a buffer, where it is lost: set PYTHONUNBUFFERED=1'
        : '';
      return line('warn', event, `run ${run} ${describeHang(instance, cause)}; ending it${advice}`, { run, cause });
    }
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
    case 'leftover.ended':
    case 'leftover.lingers':
    case 'leftover.awaited':
    case 'leftover.crowded': {
      const { level, msg, fields } = leftoverLine(notice);
      return line(level, event, msg, fields);
    }
    case 'spin': {
      const limit = `--min-uptime ${printDuration(settings.minUptime)}`;
      const what = `${command} exited cleanly within ${limit} ${SHORT_RUNS_ALLOWED} times in a row`;
      return line('warn', event, `${what}, so its starts are now spaced that far apart. --min-uptime 0 turns this off`);
    }
    case 'command.daemonises': {
      const what = `${command} keeps exiting at once and leaving a process behind, as a daemon does, and that process is ended each time`;
      return line('warn', event, `${what}. Run it in the foreground: drop its --daemon flag or the script's final &`);
    }
    case 'signal.replaced': {
      const signal = signalName(notice.signal);
      const why = {
        ignored: `ignores ${signal}`,
        'not-caught': `handles SIGTERM and not ${signal}`,
        shell: `is a shell that would keep ${signal} from its worker`,
        php: `runs PHP, where most workers handle SIGTERM and not all handle ${signal}`,
      }[notice.reason];
      return line('info', event, `${command} ${why}, so it gets SIGTERM instead. --stop-signal chooses another`, {
        signal,
      });
    }
    case 'stop.stalled': {
      const names = nameProcesses(notice.processes);
      const what = `5s after ${signalName(notice.signal)}, the shell still has children: ${names}. They may be finishing a job`;
      const fix = 'start the worker with exec, or use -g to signal the whole process group';
      return line('warn', event, `${what}. If the shell has not passed the signal on, ${fix}`);
    }
    case 'memory.atStart': {
      const what = `${command} uses ${mebibytes(notice.used)} as soon as it starts, over --max-memory (${mebibytes(notice.limit)})`;
      return line(
        'warn',
        event,
        `${what}, so each such run is followed by a pause of --min-uptime. Raise the limit`,
        notice,
      );
    }
    case 'memory.markLowered': {
      const why = `runagain and its logs on tmpfs may take ${mebibytes(notice.overhead)} of the limit of ${mebibytes(notice.limit)}`;
      return line(
        'warn',
        event,
        `recycling at ${mebibytes(notice.mark)}, which is below --max-memory, because ${why}`,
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
    case 'wait.started':
      return line('info', event, `waiting for ${notice.targets.join(', ')}`, notice);
    case 'wait.ended':
      return line('info', event, `no longer waiting for ${notice.targets.join(', ')}`, notice);
    case 'redis.down':
      return line(
        'warn',
        event,
        `${notice.redis} is down. Until it is back, ${command} is not ready, and its failures cost no retry`,
        notice,
      );
    case 'redis.up':
      return line('info', event, `${notice.redis} is back`, notice);
    case 'stopping':
      return line('debug', event, `stopping on ${signalName(notice.signal)}`, { signal: signalName(notice.signal) });
    case 'stop.waiting': {
      const who = instance.who === command ? command : listOf(notice.instances);
      return line('info', event, `waiting for ${who} to finish. A second Ctrl-C (SIGINT) kills`);
    }
    case 'restart.stopped':
      return line('error', event, `the restart has stopped, and the other instances keep their runs: ${notice.why}`);
    case 'restart.refused':
      return line('warn', event, `not restarting: ${notice.why}`);
    case 'overlap.abandoned':
      return line('warn', event, `the replacement has failed and is given up, so run ${notice.run} stays`, notice);
    case 'pool.resized': {
      const { program, from, to, backlog, why } = notice;
      const jobs = backlog === null ? '' : ` with a backlog of ${backlog}`;
      return line(
        'info',
        event,
        `${program} goes from ${from} to ${plural(to, 'instance')}${jobs}: ${WHY_THIS_SIZE[why]}`,
        notice,
      );
    }
    case 'schedule.skipped': {
      const why = {
        running: settings.overlap ? 'no more runs may go on at once' : 'the last run is still going on',
        waiting: 'what it waits for is not there yet',
        missed: 'the container was frozen, or the clock was set forward',
      }[notice.why];
      return line('warn', event, `skipped ${plural(notice.count, 'scheduled run')} of ${command}: ${why}`, notice);
    }
  }
}

export function noticeLine(subject: Subject, pool: Readonly<Pool>, notice: Notice, origin: Origin | null): LogLine {
  const name = subject.plan.isPool ? origin?.name : undefined;
  if ('result' in notice) {
    const instance = pool.instances[origin?.slot ?? 0];
    const sentence = instance ? describeResult(subject, pool, instance, notice.result) : '';
    const { level, msg, fields } = resultLine(
      notice.event,
      notice.result,
      notice.event === 'held' ? `${sentence}; holding until stopped` : sentence,
    );
    return { level, msg, fields: { ...fields, ...name } };
  }
  const plain = ordinaryLine(
    about(subject, name ?? ('program' in notice ? { program: notice.program } : undefined)),
    notice,
  );
  return name
    ? { level: plain.level, msg: `${printName(name)}: ${plain.msg}`, fields: { ...plain.fields, ...name } }
    : plain;
}

export function asText({ level, msg }: LogLine): string {
  return `runagain: ${level === 'warn' ? 'warning: ' : level === 'error' ? 'error: ' : ''}${msg}\n`;
}
