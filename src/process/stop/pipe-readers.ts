// Finds the processes that read another's output, as `tee` does. Such a process ends by itself at end of file, and a
// signal before then would lose what the run wrote, and break its pipe.
import { constants, fstatSync, lstatSync, readdirSync, type Stats, statSync } from 'node:fs';
import { monotonicNow } from '../../runtime/clock.ts';
import { attempt } from '../../system/errors.ts';
import { withFile } from '../../system/files.ts';
import { entryOf, withDescendants } from '../../system/proc.ts';
import type { Family } from '../family.ts';

const LINGER_MS = 4000;
// Longer, since something would be lost; but not without end, since it may be a worker that never reads its stdin.
const LINGER_WITH_INPUT_MS = 10_000;
// Pipelines use low descriptors, and a server may have thousands of others.
const HIGHEST_FD = 255;

interface PipeEnd {
  readonly pipe: string;
  readonly path: string;
  readonly reads: boolean;
  readonly writes: boolean;
}

/** Those that we inherited, such as our own stdin. No run writes to them. */
let ourPipes: ReadonlySet<string> | undefined;

const pipeOf = ({ dev, ino }: Stats): string => `${dev}:${ino}`;

function pipeEndsOf(pid: number): readonly PipeEnd[] {
  const fds = (attempt(() => readdirSync(`/proc/${pid}/fd`)) ?? []).filter((fd) => Number(fd) <= HIGHEST_FD);
  return fds.flatMap((fd) => {
    const path = `/proc/${pid}/fd/${fd}`;
    const target = attempt(() => statSync(path));
    // The link's own mode says how the descriptor was opened.
    const mode = target?.isFIFO() && attempt(() => lstatSync(path).mode);
    if (!target || !mode) return [];
    return {
      pipe: pipeOf(target),
      path,
      reads: (mode & constants.S_IRUSR) !== 0,
      writes: (mode & constants.S_IWUSR) !== 0,
    };
  });
}

export class PipeReaders {
  readonly #family: Family;
  /** For each reader whose writers have gone: what it had left to read, and when that last changed. */
  readonly #progress = new Map<number, { readonly unread: number; readonly at: number }>();

  constructor(family: Family) {
    this.#family = family;
  }

  /** Those of the candidates that are not to be signalled yet. `orphans` are all of the run's, with the candidates. */
  stillReading(candidates: readonly number[], orphans: readonly number[]): ReadonlySet<number> {
    const inputs = new Map(
      candidates.map((pid) => [pid, this.#inputsOf(pid)] as const).filter(([, ends]) => ends.length > 0),
    );
    if (inputs.size === 0) return new Set();
    const written = new Map(orphans.map((pid) => [pid, this.#pipesWrittenBy(pid)]));
    const writersOf = (pid: number): readonly number[] =>
      orphans.filter((other) => other !== pid && inputs.get(pid)?.some(({ pipe }) => written.get(other)?.has(pipe)));
    const reading = new Set<number>();
    for (const [pid, ends] of inputs) {
      const upstream = new Set(writersOf(pid));
      for (const writer of upstream) for (const next of writersOf(writer)) upstream.add(next);
      // Processes that talk to each other, or to their own children, would wait for ever.
      if (upstream.has(pid)) continue;
      // A shell's fork that has yet to get the CPU still holds both ends of its pipe.
      const entry = entryOf(pid);
      const ending =
        entry?.isBeforeExec && !entry.isAsleep ? ends : ends.filter(({ pipe }) => !written.get(pid)?.has(pipe));
      if (upstream.size > 0 || (ending.length > 0 && !this.#lingers(pid, ending))) reading.add(pid);
    }
    return reading;
  }

  #inputsOf(pid: number): readonly PipeEnd[] {
    const ends = this.#asOwnerOf(pid, () => pipeEndsOf(pid)).filter(({ reads }) => reads);
    if (ends.length === 0) return ends;
    const ours = (ourPipes ??= new Set(pipeEndsOf(process.pid).map(({ pipe }) => pipe)));
    const stdin = attempt(() => pipeOf(fstatSync(this.#family.stdin() ?? 0)));
    return ends.filter(({ pipe }) => !ours.has(pipe) && pipe !== stdin);
  }

  #pipesWrittenBy(root: number): ReadonlySet<string> {
    const ends = withDescendants([root]).flatMap((pid) => this.#asOwnerOf(pid, () => pipeEndsOf(pid)));
    return new Set(ends.filter(({ writes }) => writes).map(({ pipe }) => pipe));
  }

  #lingers(pid: number, ends: readonly PipeEnd[]): boolean {
    const now = monotonicNow();
    const unreadIn = ({ path }: PipeEnd): number =>
      attempt(() =>
        withFile(path, constants.O_RDONLY | constants.O_NONBLOCK, (fd) => this.#family.addon.unreadBytes(fd)),
      ) ?? 0;
    const unread = this.#asOwnerOf(pid, () => ends.reduce((sum, end) => sum + unreadIn(end), 0));
    const last = this.#progress.get(pid);
    if (last?.unread !== unread || this.#family.channel.measure().pipeFull) {
      this.#progress.set(pid, { unread, at: now });
      return false;
    }
    if (now - last.at < (unread > 0 ? LINGER_WITH_INPUT_MS : LINGER_MS)) return false;
    const what = `process ${pid} has left ${unread} bytes in its pipe for ${LINGER_WITH_INPUT_MS / 1000}s since its writer ended`;
    if (unread > 0) this.#family.warn('leftover.unread', `${what}. It is being ended, and they may be lost`);
    return true;
  }

  #asOwnerOf<T>(pid: number, look: () => T): T {
    const owner = process.geteuid?.() === 0 ? attempt(() => statSync(`/proc/${pid}`)) : undefined;
    if (!owner || owner.uid === 0) return look();
    this.#family.addon.accessFilesAs(owner.uid, owner.gid);
    try {
      return look();
    } finally {
      this.#family.addon.accessFilesAs(0, process.getegid?.() ?? 0);
    }
  }
}
