// The servers that runagain itself talks to for a program.
import { redisServerOf } from '../values/redis-url.ts';
import { isHostName, type WaitServer, type WaitTarget } from '../values/wait-target.ts';
import type { Program } from './plan.ts';

/** The Redis that a program depends on: its backlog's, or else its known worker's. */
export function redisUrlOf({ settings, worker }: Program): string | null {
  return settings.backlog ? settings.backlogUrl : (worker?.redisUrl ?? null);
}

export function redisOf(program: Program): WaitServer | null {
  const { settings, templates } = program;
  const url = redisUrlOf(program);
  if (!url) return null;
  const { name, address, usesTls, credentials } = redisServerOf(url);
  const shown = (settings.backlog && templates?.backlogUrl) ?? name;
  return { name: `Redis at ${shown}`, address, usesTls, question: { protocol: 'redis', credentials } };
}

function hasHostName(target: WaitTarget | null): boolean {
  if (target === null || 'path' in target) return false;
  return 'anyOf' in target ? target.anyOf.some(hasHostName) : isHostName(target.address);
}

export const looksUpNames = (program: Program): boolean =>
  [...program.settings.waitFor, redisOf(program)].some(hasHostName);
