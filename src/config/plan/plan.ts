// What runagain has been asked to supervise, whatever the source of the settings.
import type { Resolved } from '../options/resolve.ts';
import type { ProgramSection, SupervisordPlan } from './supervisord/plan.ts';
import type { InstanceRange } from '../values/syntaxes.ts';
import type { Worker } from './worker.ts';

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

/** What an instance runs, before `$(RUNAGAIN_INSTANCE)` and `$(RUNAGAIN_RUN)` are replaced. */
export type Recipe = Omit<InstanceCommand, 'heartbeatFile'>;

/** A line of `runagain check` for what is not an option. It holds no value of a variable. */
export interface WrittenKey {
  readonly name: string;
  readonly where: string;
  readonly text: string;
}

export interface EnvFile {
  /** A relative one is inside the directory that runagain started in. */
  readonly path: string;
  /** Its `NAME=value` entries when the settings were read. They are never shown. */
  readonly variables: readonly string[];
}

export interface Dependency {
  readonly program: string;
  readonly condition: 'ready' | 'completed';
}

/** An [eventlistener:x]. */
export interface ListenerKeys {
  /** supervisord's names, in upper case. Each stands for its subtypes too. */
  readonly events: readonly string[];
  readonly bufferSize: number;
  /** What becomes of an answer: only OK accepts the event, or the answer is printed, or any answer accepts it. */
  readonly resultHandler: 'default' | 'supervisor-stdout' | 'unknown';
}

/** Plain data. instance-command.ts says what each of its instances runs. */
export interface Program extends Resolved {
  /** `main` for the command line's. */
  readonly name: string;
  /** What reports call the command, where its first word must not be shown. */
  readonly label: string | null;
  /** How many there are at first: MIN, for a range. */
  readonly instances: number;
  /** Set if the number follows the backlog. */
  readonly range: InstanceRange | null;
  /** For a program in a [group:x], the group's. */
  readonly priority: number;
  readonly dependsOn: readonly Dependency[];
  readonly umask: number | null;
  readonly redirectStderr: boolean;
  readonly startsPaused: boolean;
  /** Its group in a supervisord file. */
  readonly group: string | null;
  readonly listener: ListenerKeys | null;
  /** Why each start must fail without running anything. */
  readonly startRefusal: string | null;
  /** The first instance's. Only a `section` makes the others' differ. */
  readonly recipe: Recipe;
  readonly envFiles: readonly EnvFile[];
  readonly worker: Worker | null;
  /** Texts that variables have gone into and that a message may repeat, each with what to show in its place. */
  readonly filledTexts: readonly (readonly [real: string, shown: string])[];
  /** `$(RUNAGAIN_INSTANCE)` and `$(RUNAGAIN_RUN)` are replaced, as they are in pool mode. */
  readonly replacesMarks: boolean;
  /** Set for a program from a supervisord file. */
  readonly section: ProgramSection | null;
  readonly details: readonly WrittenKey[];
}

/** Its own settings are those about the supervisor, and what the programs' default to. */
export interface Plan extends Resolved {
  readonly isPool: boolean;
  readonly programs: readonly Program[];
  /** The `--config` file as it was named, if the programs are its. */
  readonly configPath: string | null;
  /** With no program, or none left, runagain goes on. */
  readonly staysWhenIdle: boolean;
  /** Set if the programs are from a supervisord file. */
  readonly supervisord: SupervisordPlan | null;
  /** Why the command runs once, if it does so without `--once`. The text goes on from "because". */
  readonly oneOffReason: string | null;
  /** Nobody has said whether the command is to run again, so a run that reads what somebody types is its last. */
  readonly endsAfterInput: boolean;
  /** Where the output goes. `colour` is a terminal on which colours are welcome. */
  readonly screen: 'log' | 'terminal' | 'colour';
  /** tini's `-w`. */
  readonly warnsOnReap: boolean;
  /** tini's `-p`. */
  readonly parentDeathSignal: number | null;
}
