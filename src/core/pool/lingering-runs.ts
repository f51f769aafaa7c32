// Which runs have leftovers that linger, and how many may.
import type { Lingering, Pool } from './state.ts';

/** For one instance. Beyond this, the next run waits for what the last one left. */
export const MOST_DRAINING_RUNS = 16;
/** For one scheduled instance. No time may be held up, so beyond this what the oldest run left is ended. */
export const MOST_BACKGROUND_RUNS = 64;

/** They belong to the container, and no command waits for them. */
export const areDaemons = ({ program }: Lingering): boolean => program.settings.leftovers === 'daemons';

export function workLingeringOf({ lingering }: Readonly<Pool>, key: string): readonly Lingering[] {
  return lingering.filter((each) => each.key === key && !areDaemons(each));
}

export function hasRoomToLinger(pool: Readonly<Pool>, key: string): boolean {
  return workLingeringOf(pool, key).filter(({ areSpared }) => !areSpared).length < MOST_DRAINING_RUNS;
}
