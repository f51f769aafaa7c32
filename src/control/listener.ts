// Accepts the clients of one socket, without letting a flood of them take the supervisor's time.
import { monotonicNow } from '../runtime/clock.ts';
import { type Addon, checked } from '../system/addon.ts';
import { EAGAIN } from '../system/errors.ts';

// The whole queue, so that a client who waits behind a flood is reached in one batch.
const MOST_IN_A_BATCH = 128;
const LONGEST_BATCH_MS = 25;
// Clients get at most one part in this many of our time, once they have used the allowance.
const TIME_SHARE = 10;
const ALLOWANCE_MS = 200;
const AFTER_FAILURE_MS = 100;

/** Counts the time since `began` as spent on clients. */
export type Charge = (began: number) => void;

/** `beginBatch` gives the function that takes each client of one batch, so that they can share an answer. */
export function listen(addon: Addon, address: Buffer, beginBatch: (charge: Charge) => (fd: number) => void): void {
  const listener = checked(addon.listenOn(address));
  let paidUntil = 0;

  const charge: Charge = (began) => {
    const now = monotonicNow();
    // One slow batch, as when the container was frozen, must not keep the next probe waiting for long.
    paidUntil = Math.min(Math.max(paidUntil, began) + (now - began) * TIME_SHARE, now + 2 * ALLOWANCE_MS);
  };

  const rest = (ms: number): void => {
    addon.stopWatching(listener);
    setTimeout(() => addon.whenReadable(listener, acceptBatch), ms);
  };

  function acceptBatch(): void {
    const began = monotonicNow();
    const take = beginBatch(charge);
    for (let count = 0, firstDone = Infinity; count < MOST_IN_A_BATCH; count++) {
      const fd = addon.acceptNow(listener);
      if (fd === EAGAIN) break;
      // Out of descriptors, the client stays in the queue, and would wake us again at once.
      if (fd < 0) return rest(AFTER_FAILURE_MS);
      take(fd);
      firstDone = Math.min(firstDone, monotonicNow());
      if (monotonicNow() - firstDone > LONGEST_BATCH_MS) break;
    }
    charge(began);
    const owedMs = paidUntil - monotonicNow() - ALLOWANCE_MS;
    if (owedMs > 0) rest(owedMs);
  }

  checked(addon.whenReadable(listener, acceptBatch));
}
