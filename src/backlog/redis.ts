// --backlog: runs the script of a kind of queue at each interval.
import { printDuration } from '../config/values/quantities.ts';
import { Connection, faultOf, serverOf } from './connection.ts';
import type { Variable } from './kinds/kind.ts';
import type { Readings, Watch } from './readings.ts';
import type { Script } from './script.ts';

const ANSWER_WITHIN_MS = 3000;

export interface RedisSource {
  readonly url: string;
  readonly script: Script;
  readonly intervalMs: number;
  readonly variable: Variable;
}

export function watchRedis({ url, script, intervalMs, variable }: RedisSource, readings: Readings): Watch {
  const server = serverOf(url);
  const { lua, keys, queues } = script;
  let connection: Connection | undefined;
  let timer = setTimeout(readOnce, 0);
  let isStopped = false;

  async function ask(): Promise<number> {
    if (!connection?.isOpen) {
      connection = new Connection(server, variable);
      await connection.open(server);
    }
    const answer = await connection.call('EVAL', [lua, keys.length, ...keys, Date.now(), ...queues]);
    if (typeof answer !== 'number' || !(answer >= 0)) throw new Error('its answer is not a count');
    return answer;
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

  function finish(report: () => void): void {
    if (isStopped) return;
    clearTimeout(timer);
    timer = setTimeout(readOnce, intervalMs);
    // Outside the promise, so that a fault in the core is reported like any other.
    process.nextTick(() => isStopped || report());
  }

  function readOnce(): void {
    timer = setTimeout(onSilence, ANSWER_WITHIN_MS);
    ask().then(
      (backlog) => finish(() => readings.read(backlog)),
      (error: unknown) => {
        connection?.close();
        connection = undefined;
        finish(() => fail(error));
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
