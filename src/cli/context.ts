import type { Library } from '../system/library.ts';
import type { Launch } from '../system/launch.ts';
import type { Addon } from '../system/addon.ts';
import type { Locks } from '../store/locks.ts';

/** What every command starts from. */
export interface Context {
  /** Its arguments are those after the command's name. */
  readonly launch: Launch;
  readonly library: Library;
  /** Or why it cannot be used. */
  readonly addon: Addon | string;
  readonly locks: Locks;
}
