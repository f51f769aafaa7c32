// Reads one program's backlog, from Redis or from a command. What follows from a reading is decided in core/backlog/.
import type { Program } from '../config/plan/plan.ts';
import type { Bytes } from '../system/launch.ts';
import { type RunShell, watchCommand } from './command.ts';
import { scriptFor, variablesOf } from './keys.lazy.ts';
import { type ReadingPorts, Readings, type Watch } from './readings.ts';
import type * as RedisModule from './redis.ts';

const REDIS_INTERVAL_MS = 500;
const COMMAND_INTERVAL_MS = 5000;
// Node fires a timer of 25 days at once, and a command is given two intervals.
const LONGEST_INTERVAL_MS = 2 ** 30 - 1;

export interface BacklogPorts extends ReadingPorts {
  /** The container's. */
  readonly environment: readonly Bytes[];
  readonly runShell: RunShell;
}

/** Calls no port before it returns, nor after `stop`. */
export function watchBacklog(program: Program, ports: BacklogPorts): Watch {
  const { backlogCmd, backlogUrl, backlogInterval } = program.settings;
  const readings = new Readings(ports);
  const usualMs = backlogCmd === null ? REDIS_INTERVAL_MS : COMMAND_INTERVAL_MS;
  const intervalMs = Math.min(backlogInterval ?? usualMs, LONGEST_INTERVAL_MS);
  if (backlogCmd !== null) return watchCommand(backlogCmd, intervalMs, ports.runShell, readings);
  const script = scriptFor(program, ports.environment);
  if (script === null) throw new Error(`the program ${program.name} has no backlog to watch`);
  const { watchRedis } = require('./redis.ts') as typeof RedisModule;
  const variable = variablesOf(program, ports.environment);
  return watchRedis({ url: backlogUrl, script, intervalMs, variable }, readings);
}
