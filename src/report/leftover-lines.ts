// The log lines about what runs leave behind.
import { signalName } from '../config/values/signals.ts';
import type { NamedProcess, Notice } from '../core/notices.ts';
import { MOST_BACKGROUND_RUNS, MOST_DRAINING_RUNS } from '../core/pool/lingering-runs.ts';
import { printable } from './excerpt.ts';
import { plural } from './phrases.ts';

const MOST_NAMED = 8;

export function nameProcesses(processes: readonly NamedProcess[]): string {
  const named = processes
    .slice(0, MOST_NAMED)
    .map(({ pid, name }) => `${printable(name).replaceAll('\n', ' ')} (pid ${pid})`);
  return named.join(', ') + (processes.length > MOST_NAMED ? ` and ${processes.length - MOST_NAMED} more` : '');
}

export function leftoverLine(notice: Notice & { readonly event: `leftover.${string}` }): {
  readonly level: 'debug' | 'info' | 'warn';
  readonly msg: string;
  readonly fields: object;
} {
  const { event, run, processes } = notice;
  const what = `what run ${run} left behind${processes.length > 0 ? `: ${nameProcesses(processes)}` : ''}`;
  const fields = { run, processes: processes.slice(0, MOST_NAMED) };
  switch (event) {
    case 'leftover.ended': {
      const { repeats } = notice;
      const signal = signalName(notice.signal);
      const sum = repeats > 0 ? `leftovers ${plural(repeats, 'more time')} within a minute, last to ` : '';
      return { level: 'info', msg: `sent ${signal} to ${sum}${what}`, fields: { ...fields, signal, repeats } };
    }
    case 'leftover.lingers':
      return { level: notice.areSpared ? 'debug' : 'info', msg: `no run waits any longer for ${what}`, fields };
    case 'leftover.awaited':
      return { level: 'info', msg: `waiting for ${what}`, fields };
    case 'leftover.crowded': {
      const msg = notice.areSpared
        ? `over ${MOST_BACKGROUND_RUNS} runs still have processes in the background, so the oldest are ended. That is ${what}`
        : `the leftovers of ${MOST_DRAINING_RUNS} runs have not ended, so each further run waits for those of the last. Set --stop-timeout to have them killed`;
      return { level: 'warn', msg, fields };
    }
  }
}
