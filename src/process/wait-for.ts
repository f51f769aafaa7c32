// Finds out which --wait-for targets are down.
import { existsSync } from 'node:fs';
import { connect } from 'node:net';
import type { WaitTarget } from '../config/wait-target.ts';

const ANSWER_WITHIN_MS = 1000;
// A slow server may still accept, and is then up at the next look.
const CONNECT_WITHIN_MS = 3000;
const LATE_ANSWER_COUNTS_MS = 1000;

interface Attempt {
  readonly isUp: Promise<boolean>;
  /** A lookup cannot be cancelled, and holds one of Node's few threads. So only one for each target goes on at a time. */
  isLookingUp: boolean;
  isLate: boolean;
}

const attempts = new Map<string, Attempt[]>();
const acceptedLate = new Set<string>();

function beginAttempt(name: string, host: string, port: number): Attempt {
  const socket = connect({ host, port, autoSelectFamily: true });
  const isUp = new Promise<boolean>((resolve) => {
    socket
      .once('connect', () => resolve(true))
      .on('error', () => resolve(false))
      .once('close', () => resolve(false));
  });
  const attempt: Attempt = { isUp, isLookingUp: !/^[\d.]+$|:/.test(host), isLate: false };
  const giveUpSoon = (): void => void setTimeout(() => socket.destroy(), CONNECT_WITHIN_MS).unref();
  if (!attempt.isLookingUp) giveUpSoon();
  socket.once('lookup', () => {
    attempt.isLookingUp = false;
    giveUpSoon();
  });
  void isUp.then((accepted) => {
    socket.destroy();
    attempts.set(name, attempts.get(name)?.filter((other) => other !== attempt) ?? []);
    if (!accepted || !attempt.isLate) return;
    acceptedLate.add(name);
    setTimeout(() => acceptedLate.delete(name), LATE_ANSWER_COUNTS_MS).unref();
  });
  attempts.set(name, [...(attempts.get(name) ?? []), attempt]);
  return attempt;
}

/** Instances that ask at the same time share one connection. */
function isTargetUp(target: WaitTarget): Promise<boolean> {
  if ('path' in target) return Promise.resolve(existsSync(target.path));
  const { name, host, port } = target;
  if (acceptedLate.has(name)) return Promise.resolve(true);
  const attempt =
    attempts.get(name)?.find(({ isLookingUp, isLate }) => isLookingUp || !isLate) ?? beginAttempt(name, host, port);
  return new Promise((resolve) => {
    const timer = setTimeout(() => {
      attempt.isLate = true;
      resolve(false);
    }, ANSWER_WITHIN_MS);
    void attempt.isUp.then((isUp) => {
      clearTimeout(timer);
      resolve(isUp);
    });
  });
}

export function findDown(targets: readonly WaitTarget[], done: (down: readonly string[]) => void): void {
  void Promise.all(targets.map(isTargetUp)).then((ups) =>
    done(targets.filter((_target, index) => !ups[index]).map(({ name }) => name)),
  );
}
