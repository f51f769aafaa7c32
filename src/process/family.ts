import type { Channel } from '../runtime/output-port.ts';
import type { Warn } from '../runtime/ports.ts';
import type { Addon } from '../system/addon.ts';
import type { Parent } from './parent.ts';
import type { SentSignals } from './stop/sent-signals.ts';

/** One instance's processes, as those who signal them need to know them. */
export interface Family {
  readonly addon: Addon;
  readonly warn: Warn;
  readonly channel: Channel;
  readonly parent: Parent;
  /** The descriptor that replaces the runs' stdin, if one does. */
  readonly stdin: () => number | undefined;
  /** The process group of the latest run. */
  group: number;
  /** Children that no run left: those from before we started, and those that we may not signal. */
  readonly spared: Set<number>;
  /** Of the latest run. Lingering leftovers take theirs with them. */
  sent: SentSignals;
}
