// Each supervisor answers on an abstract Unix socket, which needs no writable file system. That is how `status` and
// `logs` find it whatever its flags, and how they know that it is not frozen. It reads nothing from its clients.
import { readFileSync } from 'node:fs';
import type * as Net from 'node:net';
import type { Status } from '../../report/status.ts';
import type { Warn } from '../../runtime/ports.ts';
import { attempt, causeOf, codeOf } from '../errors.ts';
import { containerId } from '../proc.ts';
import { isStatus } from '../state/state-file.ts';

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

export function newSocketName(): string | null {
  return process.platform === 'linux' ? `${prefix()}${process.pid}/${Math.random().toString(36).slice(2)}` : null;
}

export function answerOn(name: string, answer: () => Answer, warn: Warn): void {
  const { createServer } = require('node:net') as typeof Net;
  createServer({ pauseOnConnect: true }, (socket) => {
    socket.on('error', () => socket.destroy());
    socket.write(JSON.stringify(answer()), () => socket.destroy());
  })
    .on('error', (error) => warn('control.failed', `\`runagain status\` will need --state-dir: ${causeOf(error)}`))
    // Without `exclusive`, Node loads its cluster module.
    .listen({ path: addressOf(name), exclusive: true });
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
