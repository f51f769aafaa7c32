// The commands that control a running supervisor, and its replies.
import type { Plan } from '../config/plan/plan.ts';
import type { InstanceName, RunRecord } from './instance/state.ts';

/** A TARGET as it was typed, or exactly one instance. An empty list of them means all. */
export type Target = string | InstanceName;

/** `timeoutMs` is how long a run may drain before it is killed. */
export interface Commands {
  readonly restart: { readonly targets: readonly Target[]; readonly together?: boolean; readonly timeoutMs?: number };
  readonly pause: { readonly targets: readonly Target[]; readonly timeoutMs?: number };
  /** `runsNow` gives a scheduled program a run even if it was paused. */
  readonly resume: { readonly targets: readonly Target[]; readonly runsNow?: boolean };
  readonly scale: { readonly program: string | null; readonly count: number; readonly timeoutMs?: number };
  readonly signal: { readonly signal: number; readonly targets: readonly Target[] };
  readonly reload: { readonly plan: Plan };
}

export type CommandName = keyof Commands;
export type ControlCommand<Name extends CommandName = CommandName> = {
  [Each in Name]: { readonly name: Each } & Commands[Each];
}[Name];

/** Either `refused`; or `accepted`, any number of `progress`, and then `done` or `failed`. */
export type Reply =
  | { readonly kind: 'refused'; readonly message: string }
  /** `instances` names those that the command changes, as `PROGRAM:N`. The runtime adds the rest. */
  | {
      readonly kind: 'accepted';
      readonly instances: readonly string[];
      readonly notes?: readonly string[];
      readonly warnings?: readonly string[];
      /** Why the state directory does not remember the pauses. */
      readonly unsaved?: string;
    }
  | { readonly kind: 'progress'; readonly left: readonly string[] }
  | { readonly kind: 'done' }
  /** The runtime adds the words for `run`, and its `output`, before the client sees it. */
  | { readonly kind: 'failed'; readonly message: string; readonly run?: RunRecord; readonly output?: string };
