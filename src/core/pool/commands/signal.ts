import type { ControlCommand } from '../../control.ts';
import { forward } from '../../instance/intents.ts';
import { isLive } from '../../instance/state.ts';
import { slotsOf } from '../state.ts';
import type { PoolTransition } from '../transition.ts';
import { type Answer, choose, keysOf } from './choose.ts';

export function signal(pool: PoolTransition, command: ControlCommand<'signal'>): Answer {
  const choice = choose(pool.state, command.targets);
  if (typeof choice === 'string') return choice;
  const live = choice.instances.flatMap(({ key }) => slotsOf(pool.state, key)).filter(({ run }) => isLive(run));
  if (live.length === 0) return 'none of those instances has a run to signal. See runagain status';
  for (const instance of live) forward(pool.change(instance), command.signal);
  return { goals: new Map(), changed: [...new Set(keysOf(live))] };
}
