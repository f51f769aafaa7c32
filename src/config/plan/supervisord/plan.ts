// What a supervisord file says beyond the programs that any file has. It holds passwords, so no report prints it whole.
import type { Address } from '../../values/syntaxes.ts';
import type { Entry } from './ini.ts';

export const LOG_LEVELS = ['critical', 'error', 'warn', 'info', 'debug', 'trace', 'blather'] as const;
export type SupervisordLogLevel = (typeof LOG_LEVELS)[number];

export interface Rotation {
  /** 0 never rotates. */
  readonly maxBytes: number;
  readonly backups: number;
}

/** Both are null, or neither. */
export interface Credentials {
  readonly username: string | null;
  /** Plain, or `{SHA}` and a hash. */
  readonly password: string | null;
}

export interface UnixServer extends Credentials {
  readonly path: string;
  readonly mode: number;
  /** `USER` or `USER:GROUP`, names or numbers. */
  readonly owner: string | null;
}

export interface InetServer extends Address, Credentials {}

export interface Group {
  readonly name: string;
  readonly priority: number;
  /** The names of its programs, in the order of their starts. There may be none. */
  readonly programs: readonly string[];
}

/** Every path is absolute. */
export interface SupervisordPlan {
  /** With no program, or none left, the supervisor goes on. */
  readonly staysWhenIdle: boolean;
  readonly remembersPauses: boolean;
  readonly pidFile: string | null;
  readonly logFile: ({ readonly path: string } & Rotation) | null;
  readonly logLevel: SupervisordLogLevel;
  readonly nodaemon: boolean;
  readonly silent: boolean;
  /** supervisord uses `directory` and `umask` only when it goes into the background. */
  readonly directory: string | null;
  readonly umask: number;
  readonly user: string | null;
  readonly identifier: string;
  readonly childLogDir: string;
  readonly minFds: number;
  readonly minProcs: number;
  readonly unixServer: UnixServer | null;
  readonly inetServer: InetServer | null;
  /** SUPERVISOR_SERVER_URL, for a program that names none. */
  readonly serverUrl: string | null;
  /** By priority, and then by name. A program that is in no [group:x] has a group of its own name. */
  readonly groups: readonly Group[];
}

export type Stream = 'stdout' | 'stderr';

export type LogTarget = (
  | ({
      readonly kind: 'file';
      readonly path: string;
      readonly isAuto: boolean;
      /** It also goes to our own stream of the same name. */
      readonly isShown: boolean;
    } & Rotation)
  | { readonly kind: Stream | 'none' }
) & {
  /** The path that the file gives, such as /dev/stdout. Null for AUTO, NONE and syslog. */
  readonly written: string | null;
  /** `stdout_events_enabled`, or stderr's. */
  readonly events: boolean;
};

export type LogTargets = Readonly<Record<Stream, LogTarget>>;

export interface StreamKeys extends Rotation {
  readonly file: Entry | null;
  readonly events: boolean;
  readonly syslog: boolean;
  readonly captureMaxBytes: number;
}

/** What turns a `*_logfile` into a path. */
export interface LogPlaces {
  /** What a relative path starts from, and what `~` stands for. */
  readonly directory: string;
  readonly home: string | null;
  /** Where AUTO goes, and the most that it keeps, if that is less than the section says. Null if it makes no file. */
  readonly auto: { readonly directory: string; readonly identifier: string; readonly most: Rotation | null } | null;
  /** Whether AUTO goes to our own stdout and stderr. */
  readonly showsAuto: boolean;
}

/** A [program:x] with the keys that are expanded anew for each process still as written. */
export interface ProgramSection {
  /** `program_name` and its like. These and the variables are latin1 strings, one character a byte. */
  readonly names: Readonly<Record<string, string | number>>;
  /** The variables that the keys below mention. */
  readonly variables: Readonly<Record<string, string>>;
  /** The environment of [supervisord]. */
  readonly sharedEnvironment: readonly (readonly [string, string])[];
  readonly firstNumber: number;
  readonly command: Entry;
  readonly environment: Entry | null;
  readonly directory: Entry | null;
  readonly processName: Entry | null;
  readonly stdout: StreamKeys;
  readonly stderr: StreamKeys;
  readonly logPlaces: LogPlaces;
  /** Its `serverurl`, or null for AUTO. */
  readonly ownServerUrl: string | null;
  readonly serverUrl: string | null;
  /** Its own `priority`, where the program's is that of its group. */
  readonly ownPriority: number;
  readonly killsAsGroup: boolean;
  /** Each text that came from a variable and may turn up in a message, with what to show for it. */
  readonly secrets: readonly (readonly [string, string])[];
}
