// Turns a signal from outside into what it means: stop, restart or forward.
import { SIGINT, SIGTERM } from '../../config/values/signals.ts';
import { rewritten } from '../instance/end-run.ts';
import { hasProcesses, type Instance } from '../instance/instance.ts';
import { forward, killNow, stop } from '../instance/intents.ts';
import { objectionToRestart } from './commands/goals.ts';
import { isRestartable, restartOnSignal } from './commands/restart.ts';
import { beginStop } from './ending.ts';
import { killLingering } from './lingering.ts';
import { allOf } from './state.ts';
import type { PoolTransition } from './transition.ts';

// Whoever has pressed Ctrl-C and sees nothing happen for this long wonders why.
const INTERRUPT_HINT_MS = 500;

function meansStop({ plan: { settings } }: PoolTransition, signal: number): boolean {
  return settings.stopOn.includes(signal) && rewritten(settings, signal) !== 0;
}

export function onSignal(pool: PoolTransition, signal: number): void {
  if (meansStop(pool, signal)) return onStopSignal(pool, signal);
  const restarted: Instance[] = [];
  for (const instance of allOf(pool.state)) {
    const { settings } = instance.program;
    const sent = rewritten(settings, signal);
    if (sent === 0) continue;
    if (!settings.restartOn.includes(signal)) forward(pool.change(instance), sent);
    else if (isRestartable(pool.state, instance, false) && !pool.state.stop) {
      const why = objectionToRestart(instance, 'restart-on');
      if (why === null) restarted.push(instance);
      else pool.notice({ event: 'restart.refused', why });
    }
  }
  if (restarted.length > 0) restartOnSignal(pool, restarted);
}

export function onKeyPressed(pool: PoolTransition, signal: number): void {
  const [instance] = pool.state.instances;
  const run = instance && meansStop(pool, signal) && pool.change(instance).state.run;
  if (!run) return;
  run.askedWith = signal;
  onStopSignal(pool, signal);
}

/** Nobody is left to see the workers, or to stop them. */
export function onTerminalHungUp(pool: PoolTransition): void {
  if (!pool.state.stop?.isFromOutside) onStopSignal(pool, SIGTERM);
}

export function sayWhoIsAwaited(pool: PoolTransition): void {
  const awaited = [...allOf(pool.state).filter(hasProcesses), ...pool.state.lingering];
  const instances = [...new Set(awaited.map(({ key }) => key))];
  if (instances.length > 0) pool.notice({ event: 'stop.waiting', instances });
}

function onStopSignal(pool: PoolTransition, signal: number): void {
  const { state } = pool;
  const earlier = state.stop;
  if (!earlier?.isFromOutside) pool.notice({ event: 'stopping', signal });
  const begun = earlier ?? beginStop(pool, signal);
  state.stop = { ...begun, isFromOutside: true, sawInterrupt: begun.sawInterrupt || signal === SIGINT };
  if (signal === SIGINT && state.phase.name === 'running')
    pool.setTimerAt('interrupt', begun.sawInterrupt ? Infinity : pool.at.now + INTERRUPT_HINT_MS);
  // Runs that the pool has asked to end by itself are not asked twice.
  if (!earlier?.isFromOutside) return;
  if (signal === SIGINT && earlier.sawInterrupt) killLingering(pool);
  for (const instance of allOf(state)) {
    if (signal === SIGINT && earlier.sawInterrupt) killNow(pool.change(instance));
    else if (earlier.asked.includes(instance.name.program)) stop(pool.change(instance), signal);
  }
}
