import type { Library } from '../boot.ts';
import type { Launch } from '../os/launch.ts';
import type { Addon } from '../os/linux/addon.ts';
import type { Locks } from '../os/state/locks.ts';

/** What every command starts from. */
export interface Context {
  /** Its arguments are those after the command's name. */
  readonly launch: Launch;
  readonly library: Library;
  /** Or why it cannot be used. */
  readonly addon: Addon | string;
  readonly locks: Locks;
}
