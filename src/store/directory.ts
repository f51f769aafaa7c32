// This supervisor's hold on its state directory, which may be deleted, or may have been too full to take.
import type { Warn } from '../runtime/ports.ts';
import { attempt } from '../system/errors.ts';
import { type Claim, claim, type Place, wasDeleted } from './claim.ts';
import { fs } from './fs.ts';
import type { Locks } from './locks.ts';
import { isHung } from './safe-files.ts';

const [TMPFS, RAMFS] = [0x01021994, 0x858458f6];
const ROOM_WORTH_USING = 64 * 1024;

export class Directory {
  readonly path: string;
  readonly named: boolean;
  /** How often it has been taken. It may be empty each time. */
  claims = 0;
  readonly #locks: Locks;
  readonly #warn: Warn;
  #claim: Claim | null;
  #isInMemory: boolean | undefined;

  constructor(place: Place | Claim, locks: Locks, warn: Warn) {
    this.path = place.directory;
    this.named = place.named;
    this.#claim = 'lockFd' in place ? place : null;
    this.#locks = locks;
    this.#warn = warn;
  }

  get isHeld(): boolean {
    return this.#claim !== null;
  }

  get isInMemory(): boolean {
    this.#isInMemory ??= [TMPFS, RAMFS].includes(attempt(() => fs.statfsSync(this.path).type) ?? 0);
    return this.#isInMemory;
  }

  /** Whether more is free than the state itself may need. */
  get hasRoom(): boolean {
    try {
      const { bavail, bsize, blocks } = fs.statfsSync(this.path);
      return bavail * bsize >= Math.min(ROOM_WORTH_USING, (blocks * bsize) / 4);
    } catch (error) {
      return !isHung(error);
    }
  }

  /** Takes the directory if we do not have it. False if nothing may be written there now. */
  hold(): boolean {
    if (this.#claim && !wasDeleted(this.#claim)) return true;
    if (this.#claim) {
      this.#warn('state.failed', `the state directory ${this.path} was deleted, with the logs that it held`);
      const { lockFd } = this.#claim;
      attempt(() => fs.closeSync(lockFd));
    }
    const claiming = claim({ directory: this.path, named: this.named }, this.#locks);
    this.#claim = claiming.kind === 'claimed' ? claiming.claim : null;
    if (this.#claim) this.claims += 1;
    return this.#claim !== null;
  }
}
