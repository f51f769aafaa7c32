import { monotonicNow } from './clock.ts';
import type { Output } from './output-port.ts';

const PATIENCE_MS = 5000;
const LOOK_EVERY_MS = 250;

/** No event tells of a reader's progress, so this looks. */
export function whenReaderStalls(output: Output, giveUp: () => void): void {
  let taken = output.readerProgress();
  let since = monotonicNow();
  setInterval(() => {
    const takenNow = output.readerProgress();
    if (takenNow !== taken) [taken, since] = [takenNow, monotonicNow()];
    else if (monotonicNow() - since >= PATIENCE_MS) giveUp();
  }, LOOK_EVERY_MS);
}
