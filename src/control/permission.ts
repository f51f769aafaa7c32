// Who may send commands: root or the supervisor's own user, in the supervisor's own container.
import { readFileSync } from 'node:fs';
import { attempt } from '../system/errors.ts';
import { hasOwnProc } from '../system/proc.ts';
import type { Peer } from './sockets.ts';

/**
 * No two mount namespaces have a mount's id in common. Unlike /proc/PID/ns/mnt, this file can be read without the
 * right to trace the process, which a container's supervisor seldom has.
 */
function mountsOf(pid: number): readonly string[] | undefined {
  const mounts = hasOwnProc() ? attempt(() => readFileSync(`/proc/${pid}/mountinfo`, 'latin1')) : undefined;
  return mounts?.match(/^\d+/gm) ?? undefined;
}

const ELSEWHERE = "it comes from outside the supervisor's container. Send it from inside: kubectl exec -c NAME";

/** Why this peer may not send commands; null if it may. */
export function objectionTo({ pid, uid }: Peer): string | null {
  const own = process.geteuid?.() ?? 0;
  if (pid === process.pid) return 'this kernel or sandbox does not tell who sent it. Use a --restart-on signal instead';
  if (pid === 0) return ELSEWHERE;
  if (uid !== 0 && uid !== own) {
    const who = own === 0 ? 'root' : `root and the supervisor's own user (uid ${own})`;
    return `it comes from uid ${uid}, and only ${who} may send commands`;
  }
  const [theirs, ours] = [mountsOf(pid), new Set(mountsOf(process.pid))];
  if (!theirs) return `the supervisor cannot read /proc/${pid}/mountinfo, to see which container it comes from`;
  return theirs.some((id) => ours.has(id)) ? null : ELSEWHERE;
}
