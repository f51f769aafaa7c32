import { codeOf } from './errors.ts';

export type Delivery = 'sent' | 'gone' | 'forbidden';

function send(target: number, signal: number): Delivery {
  // 0 and -1 would mean our own group and everybody.
  if (!(Math.abs(target) > 1)) return 'gone';
  try {
    process.kill(target, signal);
    return 'sent';
  } catch (error) {
    return codeOf(error) === 'ESRCH' ? 'gone' : 'forbidden';
  }
}

export function signalProcess(pid: number, signal: number): Delivery {
  return send(pid, signal);
}

export function signalGroup(group: number, signal: number): Delivery {
  return send(-group, signal);
}
