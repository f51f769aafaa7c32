// Takes a signal that is meant for one of our children past its wrappers, to the worker.
import { SIGKILL, SIGSTOP, SIGTSTP } from '../../config/values/signals.ts';
import { isInBackground, type ProcessView, receiversOf, signalFor } from '../../core/instance/wrappers.ts';
import { type Delivery, signalProcess } from '../../system/kill.ts';
import { inspectToWorkers, isWrapperProcess } from '../inspect.ts';
import { continueStopped, type SentSignals } from './sent-signals.ts';

/** A wrapper such as sudo may signal a worker that we may not. */
function orThroughWrapper(deliveries: readonly Delivery[], throughWrapper: () => Delivery): Delivery {
  return deliveries.length === 0 || deliveries.includes('forbidden') ? throughWrapper() : 'sent';
}

export function forward(pid: number, signal: number): Delivery {
  const receivers = isWrapperProcess(pid) ? receiversOf(inspectToWorkers(pid)) : [];
  const deliveries = receivers.map((each) => signalProcess(each.pid, signal));
  return orThroughWrapper(deliveries, () => signalProcess(pid, signal));
}

/** `processes` are those of `pid`. Nobody is asked who has been asked before. `command` is as for `signalFor`. */
export function askToEnd(
  sent: SentSignals,
  pid: number,
  processes: readonly ProcessView[],
  signal: number,
  command?: number,
): Delivery {
  const deliveries = receiversOf(processes).map((each) =>
    sent.askOnce(each.pid, signalFor(processes, each, signal, command)),
  );
  const delivery = orThroughWrapper(deliveries, () => sent.askOnce(pid, signal));
  if (signal !== SIGSTOP && signal !== SIGTSTP)
    continueStopped(
      processes.map((each) => each.pid),
      pid,
    );
  return delivery;
}

/** What a shell has put in the background is left, as it is no part of the worker. */
export function killWithWorker(pid: number): Delivery {
  const below = inspectToWorkers(pid).slice(1);
  const delivery = signalProcess(pid, SIGKILL);
  for (const each of below) if (!isInBackground(each)) signalProcess(each.pid, SIGKILL);
  return delivery;
}
