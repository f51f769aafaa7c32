// Finds out which --wait-for targets are down.
import { existsSync } from 'node:fs';
import { isHostName, type WaitServer, type WaitTarget } from '../config/values/wait-target.ts';
import type { Bytes } from '../system/launch.ts';
import { askServer } from './ask-server.ts';

const ANSWER_WITHIN_MS = 1000;
// A slow server may still accept and answer, and is then up at the next look.
const CONNECT_WITHIN_MS = 3000;
const LATE_ANSWER_WITHIN_MS = 10_000;
const LATE_ANSWER_COUNTS_MS = 1000;

interface Attempt {
  readonly isUp: Promise<boolean>;
  /** A lookup cannot be cancelled, and holds one of Node's few threads. So only one for each target goes on at a time. */
  isLookingUp: boolean;
  isLate: boolean;
}

const attempts = new Map<string, Attempt[]>();
const answeredLate = new Set<string>();

function beginAttempt(key: string, server: WaitServer, environment: readonly Bytes[]): Attempt {
  const { socket, isUp } = askServer(server, environment);
  const attempt: Attempt = { isUp, isLookingUp: isHostName(server.address), isLate: false };
  let deadline: NodeJS.Timeout | undefined;
  const giveUpAfter = (ms: number): void => {
    clearTimeout(deadline);
    deadline = setTimeout(() => socket.destroy(), ms).unref();
  };
  if (!attempt.isLookingUp) giveUpAfter(CONNECT_WITHIN_MS);
  socket.once('lookup', () => {
    attempt.isLookingUp = false;
    giveUpAfter(CONNECT_WITHIN_MS);
  });
  socket.once('connect', () => giveUpAfter(LATE_ANSWER_WITHIN_MS));
  void isUp.then((hasAnswered) => {
    clearTimeout(deadline);
    socket.destroy();
    attempts.set(key, attempts.get(key)?.filter((other) => other !== attempt) ?? []);
    if (!hasAnswered || !attempt.isLate) return;
    answeredLate.add(key);
    // The next look comes only once the one that is going on has ended.
    setTimeout(() => answeredLate.delete(key), ANSWER_WITHIN_MS + LATE_ANSWER_COUNTS_MS).unref();
  });
  attempts.set(key, [...(attempts.get(key) ?? []), attempt]);
  return attempt;
}

/** Instances that ask at the same time share one connection. */
function isServerUp(server: WaitServer, environment: readonly Bytes[]): Promise<boolean> {
  // Two URLs that differ only in their paths have the same name.
  const key = JSON.stringify(server);
  if (answeredLate.has(key)) return Promise.resolve(true);
  const attempt =
    attempts.get(key)?.find(({ isLookingUp, isLate }) => isLookingUp || !isLate) ??
    beginAttempt(key, server, environment);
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

function isTargetUp(target: WaitTarget, environment: readonly Bytes[]): Promise<boolean> {
  if ('path' in target) return Promise.resolve(existsSync(target.path));
  if ('address' in target) return isServerUp(target, environment);
  const answers = target.anyOf.map((each) => isTargetUp(each, environment));
  return new Promise((resolve) => {
    for (const answer of answers) void answer.then((isUp) => isUp && resolve(true));
    void Promise.all(answers).then((ups) => resolve(ups.includes(true)));
  });
}

export function findDown(
  targets: readonly WaitTarget[],
  environment: readonly Bytes[],
  done: (down: readonly string[]) => void,
): void {
  void Promise.all(targets.map((each) => isTargetUp(each, environment))).then((ups) =>
    done(targets.filter((_target, index) => !ups[index]).map(({ name }) => name)),
  );
}
