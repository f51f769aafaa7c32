import type { Output } from './output-port.ts';

const PATIENCE_MS = 5000;
const LOOK_EVERY_MS = 250;

/** No event tells of a reader's progress, so this looks. It counts its looks, since the container may be frozen. */
export function whenReaderStalls(output: Output, giveUp: () => void): void {
  let taken = output.readerProgress();
  let waitedMs = 0;
  setInterval(() => {
    const takenNow = output.readerProgress();
    waitedMs = takenNow === taken ? waitedMs + LOOK_EVERY_MS : 0;
    taken = takenNow;
    if (waitedMs >= PATIENCE_MS) giveUp();
  }, LOOK_EVERY_MS);
}
