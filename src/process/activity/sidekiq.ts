// Sidekiq renews its title every 5 to 10 s, as in "sidekiq 7.3.0 shop [2 of 5 busy] stopping".
import { readFileSync } from 'node:fs';
import { SIGCONT, SIGTSTP } from '../../config/values/signals.ts';
import type { ActivitySample } from '../../core/protocol.ts';
import { attempt } from '../../system/errors.ts';
import { signalProcess } from '../../system/kill.ts';
import { entryOf } from '../../system/proc.ts';

const TITLE = /^sidekiq [^\0]*\[(\d+) of \d+ busy\]([^\0]*)/;

interface Sidekiq {
  readonly pid: number;
  readonly jobs: number;
  readonly isQuiet: boolean;
}

function sidekiqsAmong(pids: readonly number[]): readonly Sidekiq[] {
  const titled = pids.flatMap((pid) => {
    const [, jobs, rest = ''] = TITLE.exec(attempt(() => readFileSync(`/proc/${pid}/cmdline`, 'latin1')) ?? '') ?? [];
    return jobs === undefined ? [] : { pid, jobs: Number(jobs), isQuiet: /\bstopping\b/.test(rest) };
  });
  // What a job has forked keeps the title that Sidekiq had then.
  const isFork = ({ pid }: Sidekiq): boolean => titled.some((other) => other.pid === entryOf(pid)?.parent);
  return titled.length > 1 ? titled.filter((each) => !isFork(each)) : titled;
}

export function sampleSidekiq(pids: readonly number[]): ActivitySample {
  const all = sidekiqsAmong(pids);
  if (all.length === 0) return { busy: null };
  return { busy: all.some(({ jobs }) => jobs > 0), isQuiet: all.every(({ isQuiet }) => isQuiet) };
}

/** SIGTSTP would suspend a wrapper, or a Sidekiq that is still booting. One that has its title handles it. */
export function quietSidekiq(pids: readonly number[]): boolean {
  const deliveries = sidekiqsAmong(pids).map(({ pid }) => {
    if (entryOf(pid)?.isStopped) signalProcess(pid, SIGCONT);
    return signalProcess(pid, SIGTSTP);
  });
  return deliveries.length > 0 && !deliveries.includes('forbidden');
}
