// --backlog: runs the script of a kind of queue at each interval.
import { printDuration } from '../config/values/quantities.ts';
import { redisServerOf } from '../config/values/redis-url.ts';
import { Connection, faultOf } from './connection.ts';
import { type Evaluate, prepare } from './evaluate.ts';
import type { Variable } from './kinds/kind.ts';
import type { Readings, Watch } from './readings.ts';
import type { Script } from './script.ts';

const ANSWER_WITHIN_MS = 3000;
// After decoding jobs, a pause that is 200 times as long keeps readings at 0.5% of Redis's time.
const PAUSE_PER_MS_OF_DECODING = 200;
// The rest of an answer's time is the network's, or our own. Redis usually decodes three times this in a millisecond.
const LEAST_BYTES_DECODED_PER_MS = 30_000;
const PAUSE_PER_MS_OF_ANSWER = 2;
const LONGEST_ADDED_PAUSE_MS = 60_000;

export interface RedisSource {
  readonly url: string;
  readonly script: Script;
  readonly intervalMs: number;
  readonly variable: Variable;
}

/** The interval, unless the reading was large or slow. */
export function pauseAfter(intervalMs: number, bytesRead: number, answerMs: number): number {
  const decodingMs = Math.min(answerMs, bytesRead / LEAST_BYTES_DECODED_PER_MS);
  const earned = Math.max(decodingMs * PAUSE_PER_MS_OF_DECODING, answerMs * PAUSE_PER_MS_OF_ANSWER);
  return Math.max(intervalMs, Math.min(earned, LONGEST_ADDED_PAUSE_MS));
}

const now = (): number => Number(process.hrtime.bigint() / 1_000_000n);

export function watchRedis({ url, script, intervalMs, variable }: RedisSource, readings: Readings): Watch {
  const server = redisServerOf(url);
  const { lua, keys, queues } = script;
  let connection: Connection | undefined;
  let evaluate: Evaluate | undefined;
  /** When the script of this reading was sent. Null until it has been. */
  let sentAt: number | null = null;
  let timer = setTimeout(readOnce, 0);
  let isStopped = false;

  async function ask(): Promise<readonly [backlog: number, bytesRead: number]> {
    if (!connection?.isOpen || !evaluate) {
      connection = new Connection(server, variable);
      await connection.open(server);
      evaluate = await prepare(connection, lua);
    }
    sentAt = now();
    const answer = await evaluate(keys, [Date.now(), ...queues]);
    const [backlog, bytesRead]: readonly unknown[] = Array.isArray(answer) ? answer : [];
    if (typeof backlog !== 'number' || !(backlog >= 0)) throw new Error('its answer is not a count');
    return [backlog, Number(bytesRead)];
  }

  function fail(error: unknown): void {
    readings.failed(`Redis at ${server.name}: ${faultOf(error)}`);
  }

  function onSilence(): void {
    const error = new Error(`no answer in ${printDuration(ANSWER_WITHIN_MS)}`);
    fail(error);
    // A connection that is still being made has longer, and may yet hang at its first command.
    if (connection?.isOpen) connection.close(error);
    else timer.refresh();
  }

  function finish(bytesRead: number, report: () => void): void {
    if (isStopped) return;
    clearTimeout(timer);
    timer = setTimeout(readOnce, pauseAfter(intervalMs, bytesRead, now() - (sentAt ?? now())));
    // Outside the promise, so that a fault in the core is reported like any other.
    process.nextTick(() => isStopped || report());
  }

  function readOnce(): void {
    timer = setTimeout(onSilence, ANSWER_WITHIN_MS);
    sentAt = null;
    ask().then(
      ([backlog, bytesRead]) => finish(bytesRead, () => readings.read(backlog)),
      (error: unknown) => {
        connection?.close();
        connection = undefined;
        finish(0, () => fail(error));
      },
    );
  }

  return {
    stop(): void {
      isStopped = true;
      clearTimeout(timer);
      connection?.close();
    },
  };
}
