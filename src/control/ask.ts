// Asks supervisors for their status.
import { isStatus } from '../store/state-file.ts';
import type { Addon } from '../system/addon.ts';
import { ANSWER_WITHIN_MS, Link, type Trouble } from './link.ts';
import { type Answer, namesHere, type Peer, type SocketKind, type StatusRequest } from './sockets.ts';

export interface Found extends Answer {
  /** Who gave the answer. Absent if it was read from a state directory. */
  readonly source?: { readonly addon: Addon; readonly name: string; readonly owner: Peer };
}

async function read(addon: Addon, link: Link | Trouble, request: StatusRequest = 'brief'): Promise<Found | Trouble> {
  if (typeof link === 'string') return link;
  link.send(request);
  const answer = (await link.receive(ANSWER_WITHIN_MS)) as Answer | Trouble;
  link.close();
  if (typeof answer === 'string') return answer;
  if (!isStatus(answer.status)) return 'unreachable';
  return { ...answer, source: { addon, name: link.name, owner: link.owner } };
}

/** For a name that a state directory vouches for. */
export async function ask(addon: Addon | string, name: string): Promise<Found | Trouble> {
  return typeof addon === 'string' ? 'unreachable' : read(addon, await Link.open(addon, name, 'status'));
}

/** A new connection to the supervisor that gave this answer. */
export async function reopen({ source }: Found, kind: SocketKind): Promise<Link | Trouble> {
  if (!source) return 'unreachable';
  const link = await Link.open(source.addon, source.name, kind);
  if (typeof link === 'string' || (link.owner.pid === source.owner.pid && link.owner.uid === source.owner.uid))
    return link;
  link.close();
  return 'unreachable';
}

/** Adds the runs' memory and the settings, if the supervisor can give them. */
export async function withDetail(found: Found): Promise<Found> {
  const detailed = found.source && (await read(found.source.addon, await reopen(found, 'status'), 'detail'));
  return typeof detailed === 'object' ? detailed : found;
}

/** A pid of 0 is outside our PID namespace, where a user's number proves nothing. */
const isTrusted = ({ owner: { pid, uid } }: Link): boolean =>
  pid === 1 || (pid > 0 && (uid === 0 || uid === process.geteuid?.()));
const rankOf = ({ owner: { pid } }: Link): number => pid || Number.MAX_SAFE_INTEGER;
const isLink = (each: Link | Trouble): each is Link => typeof each === 'object';

/**
 * Asks the supervisors in this container, lowest pid first. Anybody can make a socket with a name like theirs, so only
 * the kernel's word on who made it counts, and another user's socket only where there is no other supervisor.
 */
export async function askAllHere(addon: Addon | string): Promise<readonly (Found | Trouble)[]> {
  if (typeof addon === 'string') return [];
  const tried = namesHere().map((name) => ({ name, link: Link.openNow(addon, name, 'status') }));
  const hasInit = tried.some(({ link }) => isLink(link) && link.owner.pid === 1);
  const opened = await Promise.all(
    tried.map(async ({ name, link }) => (link === 'silent' && !hasInit ? Link.open(addon, name, 'status') : link)),
  );
  const links = opened.filter(isLink).sort((one, other) => rankOf(one) - rankOf(other));
  const troubles = opened.filter((each) => each === 'silent');
  const chosen = links.some(isTrusted) || troubles.length > 0 ? links.filter(isTrusted) : links;
  for (const link of links) if (!chosen.includes(link)) link.close();
  return [...(await Promise.all(chosen.map((link) => read(addon, link)))), ...troubles];
}
