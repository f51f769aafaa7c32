// Each supervisor answers on an abstract Unix socket, which needs no writable file system. That is how `status` and
// `logs` find it whatever its flags, and how they know that it is not frozen. It reads nothing from its clients.
import { readFileSync } from 'node:fs';
import type * as Net from 'node:net';
import type { Status } from '../report/status.ts';
import type { Warn } from '../runtime/ports.ts';
import { attempt, causeOf, codeOf } from '../system/errors.ts';
import { type Addon, checked } from '../system/addon.ts';
import { containerId } from '../system/proc.ts';
import { isStatus } from '../store/state-file.ts';

export interface Answer {
  readonly status: Status;
  readonly stateDir: string | null;
}

// Releases of Node disagree on how a shorter name is padded.
const NAME_LENGTH = 107;
const ANSWER_WITHIN_MS = 3000;
const LONGEST_ANSWER = 1024 * 1024;

const addressOf = (name: string): string => `\0${name.padEnd(NAME_LENGTH, '.')}`;
const prefix = (): string => `runagain/${containerId() ?? 0}/`;

export function isOfThisContainer(name: string | null): boolean {
  return name?.startsWith(prefix()) ?? true;
}

/** Returns the socket's name. Clients are answered from the next turn of the event loop on. */
export function answerOn(addon: Addon, answer: () => Answer, warn: Warn): string | null {
  const name = `${prefix()}${process.pid}/${Math.random().toString(36).slice(2)}`;
  try {
    const listener = checked(addon.listenOn(Buffer.from(addressOf(name))));
    checked(addon.whenReadable(listener, () => addon.answer(listener, Buffer.from(JSON.stringify(answer())))));
    return name;
  } catch (error) {
    warn(
      'control.failed',
      `\`runagain status\` may need --state-dir, since its socket cannot be made: ${causeOf(error)}`,
    );
    return null;
  }
}

/** The sockets of the supervisors in this container, lowest pid first. */
export function socketsHere(): readonly string[] {
  const listing = attempt(() => readFileSync('/proc/net/unix', 'latin1')) ?? '';
  const found = [...listing.matchAll(new RegExp(`@(${prefix()}(\\d+)/\\w+)`, 'g'))];
  return [...new Set(found.sort((one, other) => Number(one[2]) - Number(other[2])).map(([, name = '']) => name))];
}

function parseAnswer(text: string): Answer | 'unreachable' {
  try {
    const answer = JSON.parse(text) as Answer;
    return isStatus(answer.status) ? answer : 'unreachable';
  } catch {
    return 'unreachable';
  }
}

/** 'silent' means that the socket is there but its owner does not answer. */
export function ask(name: string): Promise<Answer | 'silent' | 'unreachable'> {
  const socket = (require('node:net') as typeof Net).connect(addressOf(name)).setEncoding('utf8');
  let text = '';
  return new Promise((resolve) => {
    setTimeout(() => resolve('silent'), ANSWER_WITHIN_MS);
    socket.on('data', (piece: string) => (text = (text + piece).slice(0, LONGEST_ANSWER)));
    socket.on('end', () => resolve(parseAnswer(text)));
    // EAGAIN: so many have asked in vain that its queue is full.
    socket.on('error', (error) => resolve(codeOf(error) === 'EAGAIN' ? 'silent' : 'unreachable'));
  });
}
