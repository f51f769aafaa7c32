// The commands that steer a running supervisor, and its replies.
import type { RunRecord } from './instance/state.ts';

export type ControlCommand =
  /** No target means all. */
  | { readonly name: 'restart' | 'pause' | 'resume'; readonly targets: readonly string[] }
  | { readonly name: 'scale'; readonly program: string | null; readonly count: number };

/** Either `refused`; or `accepted`, any number of `progress`, and then `done` or `failed`. */
export type Reply =
  | { readonly kind: 'refused'; readonly message: string }
  /** `instances` names those that the command changes, as `PROGRAM:N`. */
  | { readonly kind: 'accepted'; readonly instances: readonly string[] }
  | { readonly kind: 'progress'; readonly left: readonly string[] }
  | { readonly kind: 'done' }
  /** The runtime adds the words for `run`, and its `output`, before the client sees it. */
  | { readonly kind: 'failed'; readonly message: string; readonly run?: RunRecord; readonly output?: string };
