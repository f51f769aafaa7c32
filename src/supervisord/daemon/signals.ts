// What a signal means to supervisord, which forwards none to its programs.
import type { Plan } from '../../config/plan/plan.ts';
import { SIGHUP, SIGUSR2, signalName } from '../../config/values/signals.ts';
import type { Extension, Supervisor } from '../../runtime/extension-port.ts';
import type { Log } from './activity-log.ts';

/** Whether the user has given the signal a meaning with runagain's own settings. */
function isClaimed({ programs }: Plan, signal: number): boolean {
  return programs.some(
    ({ settings: { restartOn, rewrite } }) => restartOn.includes(signal) || rewrite.some(({ from }) => from === signal),
  );
}

export function signalTaker(supervisor: Supervisor, log: Log, restart: () => void): Extension['onSignal'] {
  let isExiting = false;
  return (signal) => {
    const plan = supervisor.plan();
    const received = `received ${signalName(signal)} indicating`;
    if (plan.settings.stopOn.includes(signal)) {
      log('warn', `${received} exit request`);
      // A listener may ask for an exit once for each event, and many workers drop their job at a second signal.
      const isRepeat = isExiting;
      isExiting = !isClaimed(plan, signal);
      return isRepeat;
    }
    if (signal === SIGUSR2) {
      log('info', `${received} log reopen request`);
      supervisor.output.logFiles().reopen();
      log('info', 'supervisord logreopen');
    }
    if (isClaimed(plan, signal)) return false;
    if (signal === SIGHUP && !isExiting) {
      log('warn', `${received} restart request`);
      restart();
    }
    return true;
  };
}
