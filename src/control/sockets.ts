// A supervisor listens on abstract Unix sockets, which need no writable file system. That is how the subcommands find
// it whatever its flags, and how they know that it is not frozen.
import { readFileSync } from 'node:fs';
import type { SettingsInForce } from '../report/settings-in-force.ts';
import type { Status } from '../report/status.ts';
import type { ErrorLines } from '../report/status-text.ts';
import { attempt } from '../system/errors.ts';
import { containerId } from '../system/proc.ts';

/**
 * What follows the supervisor's name in the name of each socket. Each reads one line. `status` reads a `StatusRequest`
 * from anybody, and sends an `Answer`. `control` reads a command, and sends a line for each reply.
 */
const SOCKETS = { status: '', control: '/control' } as const;
export type SocketKind = keyof typeof SOCKETS;

/** `detail` adds the runs' memory, which a probe should not pay for. */
export type StatusRequest = 'brief' | 'detail';

export interface Answer {
  readonly status: Status;
  readonly stateDir: string | null;
  /** These two are only in the answer to `detail`, and only for those who may send commands. */
  readonly settings?: SettingsInForce;
  readonly errorLines?: ErrorLines;
}

/** The process at the other end, as the kernel tells it. */
export interface Peer {
  readonly pid: number;
  readonly uid: number;
}

// Releases of Node disagree on how a shorter name is padded.
const NAME_LENGTH = 107;

const prefix = (): string => `runagain/${containerId() ?? 0}/`;

export function addressOf(name: string, kind: SocketKind): Buffer {
  return Buffer.from(`\0${(name + SOCKETS[kind]).padEnd(NAME_LENGTH, '.')}`);
}

/** `tag` is what others can learn of this supervisor without asking it: letters and digits. */
export function newName(tag: string): string {
  return `${prefix()}${process.pid}/${Math.random().toString(36).slice(2)}_${tag}`;
}

const pidIn = (name: string): number => Number(name.split('/')[2]);
export const tagIn = (name: string): string | undefined => name.split('_')[1];

export function isOfThisContainer(name: string | null): boolean {
  return name?.startsWith(prefix()) ?? true;
}

function namesInNetwork(): readonly string[] {
  const listing = attempt(() => readFileSync('/proc/net/unix', 'latin1')) ?? '';
  return [...new Set(listing.match(/(?<=@)runagain\/\d+\/\d+\/\w+/g))];
}

/** The names that claim to be of supervisors in this container, lowest pid first. Anybody can make one. */
export function namesHere(): readonly string[] {
  const here = prefix();
  return namesInNetwork()
    .filter((name) => name.startsWith(here))
    .sort((one, other) => pidIn(one) - pidIn(other));
}

/** The containers of a pod share their network, and so see each other's sockets. */
export function isAnyElsewhere(): boolean {
  const here = prefix();
  return namesInNetwork().some((name) => !name.startsWith(here));
}
