// What runagain has been asked to supervise, whatever the source of the settings.
import type { Resolved } from './resolve.ts';

export const DEFAULT_PRIORITY = 999;

/** Arguments and variables are latin1 strings, one character a byte, so that what is not UTF-8 survives. */
export interface InstanceCommand {
  readonly arguments: readonly string[];
  /** `NAME=value` entries, on top of the supervisor's own environment. They are never shown. */
  readonly variables: readonly string[];
  /** Null for the supervisor's own. */
  readonly directory: string | null;
  readonly heartbeatFile: string | null;
}

/** A line of `runagain check` for what is not an option. It holds no value of a variable. */
export interface Detail {
  readonly name: string;
  readonly where: string;
  readonly text: string;
}

export interface Program extends Resolved {
  /** `main` for the command line's. */
  readonly name: string;
  /** What reports call the command, where its first word must not be shown. */
  readonly label: string | null;
  /** How many there are at first. */
  readonly instances: number;
  readonly priority: number;
  readonly umask: number | null;
  readonly redirectStderr: boolean;
  readonly startsPaused: boolean;
  /** A supervisord file's names for it. */
  readonly group: string | null;
  processNameOf(instance: number): string | null;
  /** Works for any number that `scale` can reach. */
  commandOf(instance: number): InstanceCommand;
  /** Why it cannot have this many instances, with the fix; null if it can. */
  objectionTo(instances: number): string | null;
  /** Takes out of a message a user, directory or command name that came from `%(ENV_X)s`. */
  conceal(message: string): string;
  readonly details: readonly Detail[];
}

/** Its own settings are those about the supervisor, and what the programs' default to. */
export interface Plan extends Resolved {
  readonly isPool: boolean;
  readonly programs: readonly Program[];
  /** tini's `-w`. */
  readonly warnsOnReap: boolean;
  /** tini's `-p`. */
  readonly parentDeathSignal: number | null;
}
