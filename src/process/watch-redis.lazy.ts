// Tells when a Redis goes down and comes back. It keeps one connection open, and so hears at once when that closes.
import type { Socket } from 'node:net';
import { isHostName, type WaitServer } from '../config/values/wait-target.ts';
import type { Bytes } from '../system/launch.ts';
import type * as AskServer from './ask-server.ts';

// A server that has frozen, or a network that has gone, closes nothing.
const PING_EVERY_MS = 10_000;
const ANSWER_WITHIN_MS = 10_000;
const RETRY_IN_OUTAGE_MS = 500;
// The address may be a wrong guess, or the server may hang up on us each time. Then the pauses double.
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 30_000;

/** Delivers the first answer, and each change. It calls nothing before it returns, nor after `stop`. */
export function watchRedis(
  server: WaitServer,
  environment: readonly Bytes[],
  deliver: (isUp: boolean) => void,
): { stop(): void } {
  let socket: Socket | undefined;
  let timer: NodeJS.Timeout | undefined;
  let state: 'unasked' | 'never-up' | 'up' | 'down' = 'unasked';
  let pauseMs = FIRST_PAUSE_MS;
  let isStopped = false;

  function after(ms: number, action: () => void): void {
    clearTimeout(timer);
    if (!isStopped) timer = setTimeout(action, ms).unref();
  }

  function report(isUp: boolean): void {
    const before = state;
    state = isUp ? 'up' : state === 'up' || state === 'down' ? 'down' : 'never-up';
    if (state === before) return;
    pauseMs = FIRST_PAUSE_MS;
    // Outside the promise, so that a fault in the core is reported like any other.
    process.nextTick(() => isStopped || deliver(isUp));
  }

  function connectLater(): void {
    after(state === 'down' ? RETRY_IN_OUTAGE_MS : pauseMs, connect);
    pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS);
  }

  /** A connection that closes proves nothing, since a server may drop one client. The next connection tells. */
  function keepOpen(open: Socket): void {
    const ping = (): void => {
      pauseMs = FIRST_PAUSE_MS;
      open.once('data', () => after(PING_EVERY_MS, ping)).write('*1\r\n$4\r\nPING\r\n');
      after(ANSWER_WITHIN_MS, () => open.destroy());
    };
    open.removeAllListeners('data').once('close', connectLater).resume();
    after(PING_EVERY_MS, ping);
  }

  function connect(): void {
    const { socket: opened, isUp } = (require('./ask-server.ts') as typeof AskServer).askServer(server, environment);
    socket = opened.unref();
    const giveUpLater = (): void => after(ANSWER_WITHIN_MS, () => opened.destroy());
    // A lookup cannot be cancelled, so giving up during one would only pile them up.
    if (isHostName(server.address)) opened.once('lookup', giveUpLater);
    else giveUpLater();
    void isUp.then((hasAnswered) => {
      report(hasAnswered);
      if (hasAnswered && !opened.destroyed) return keepOpen(opened);
      opened.destroy();
      connectLater();
    });
  }

  // The first run starts first.
  after(0, connect);
  return {
    stop(): void {
      isStopped = true;
      clearTimeout(timer);
      socket?.destroy();
    },
  };
}
