// Describes a run's processes, for the core to choose a signal or to give advice.
import { readFileSync, readlinkSync } from 'node:fs';
import { SIGTERM } from '../config/values/signals.ts';
import type { ProcessView } from '../core/instance/wrappers.ts';
import { attempt } from '../system/errors.ts';
import { dispositionsOf, entryOf, type ProcessEntry, withDescendants } from '../system/proc.ts';
import { alwaysCaughtBy, isPython, isWrapper } from './known-programs.ts';
import { isShell } from './spawn/command.ts';

const read = (path: string): string => attempt(() => readFileSync(path, 'utf8')) ?? '';
const wordsOf = (pid: number): readonly string[] => read(`/proc/${pid}/cmdline`).split('\0');

function viewOf({ pid, parent, name, isBeforeExec, isAsleep }: ProcessEntry): ProcessView {
  const words = wordsOf(pid);
  const [program = ''] = words;
  const dispositions = dispositionsOf(pid);
  const identity = { name, words, executable: attempt(() => readlinkSync(`/proc/${pid}/exe`)) ?? '' };
  const isUnbuffered = (): boolean =>
    /^-[A-Za-z]*u/.test(words[1] ?? '') || /(^|\0)PYTHONUNBUFFERED=[^\0]/.test(read(`/proc/${pid}/environ`));
  return {
    pid,
    parent,
    name,
    ...dispositions,
    // A file that the shell reads at its start may set a trap.
    isWrapper: isWrapper(words) && !(isShell(program) && dispositions.catches.includes(SIGTERM)),
    isShell: isShell(program),
    isForking: isBeforeExec && !isAsleep,
    alwaysCatches: alwaysCaughtBy(identity),
    isPhpWorker: name.startsWith('php'),
    isBufferedPython: isPython(identity) && !isUnbuffered(),
  };
}

function viewsOf(pids: readonly number[]): readonly ProcessView[] {
  const entries = pids.flatMap((pid) => entryOf(pid) ?? []);
  return entries[0]?.pid === pids[0] ? entries.filter(({ isZombie }) => !isZombie).map(viewOf) : [];
}

/** This process, with all its descendants. */
export function inspect(pid: number): readonly ProcessView[] {
  return viewsOf(withDescendants([pid]));
}

/** This process and, through any wrappers and shells, the workers below it. Their own children are left out. */
export function inspectToWorkers(pid: number): readonly ProcessView[] {
  return viewsOf(
    withDescendants([pid], (each) => {
      const words = wordsOf(each);
      return isWrapper(words) || isShell(words[0] ?? '');
    }),
  );
}

export const isWrapperProcess = (pid: number): boolean => isWrapper(wordsOf(pid));
