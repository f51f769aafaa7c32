// Which runs' output to keep. The run in progress may fill half of the size allowed; ended runs share the other half.
import type { Settings } from '../config/options.ts';
import type { RunRecord, StreakEnds } from './instance/state.ts';

export interface KeptRun {
  readonly record: RunRecord;
  /** Bytes on disk. */
  readonly size: number;
}

export interface Pruning {
  readonly drop: readonly number[];
  /** Runs that are kept whatever the bounds, each cut down to a file of this size. */
  readonly trim: readonly { readonly run: number; readonly size: number }[];
}

export function sizeOfOneLog(settings: Settings): number {
  return Math.floor(settings.logMaxSize / 2);
}

/** `kept` is oldest first. */
export function prune(
  settings: Settings,
  kept: readonly KeptRun[],
  streak: StreakEnds | null,
  running: boolean,
): Pruning {
  const latest = kept.slice(running ? -1 : -2).map(({ record }) => record.run);
  const isPrecious = ({ record: { run } }: KeptRun): boolean =>
    latest.includes(run) || run === streak?.first || run === streak?.last;
  const precious = kept.filter(isPrecious);
  const others = kept.filter((each) => !isPrecious(each));
  const budget = settings.logMaxSize - sizeOfOneLog(settings);

  // One loud run gives up its older output before quiet ones, which cost little, are dropped for it.
  const fairShare = Math.floor(budget / 8);
  const reserved = others.reduce((sum, { size }) => sum + size, 0);
  let count = kept.length + (running ? 1 : 0);
  let size = reserved + precious.reduce((sum, each) => sum + Math.min(each.size, fairShare), 0);
  const drop: number[] = [];
  for (const failed of [false, true]) {
    for (const { record, size: freed } of others) {
      if ((record.outcome === 'failed') !== failed || (count <= settings.keepRuns && size <= budget)) continue;
      drop.push(record.run);
      count -= 1;
      size -= freed;
    }
  }

  let spare = budget - size;
  const trim: { run: number; size: number }[] = [];
  for (const each of precious.toReversed()) {
    // Trimming copies the file, so cut deep enough that the next few runs need not do it again.
    const allowed = each.size <= fairShare + spare ? each.size : Math.max(fairShare, spare);
    spare -= Math.max(0, allowed - fairShare);
    if (allowed < each.size) trim.push({ run: each.record.run, size: allowed });
  }
  return { drop, trim };
}
