// What a listener's `result_handler` makes of its answers. supervisord runs it in Python, which we cannot.
import type { ListenerKeys } from '../../config/plan/plan.ts';

export interface Outcome {
  readonly isAccepted: boolean;
  /** For our stdout. */
  readonly printed: string;
}

/** supervisor-stdout answers with the payload of a PROCESS_LOG event, and its handler prints the lines of that. */
function linesFor(payload: string): string {
  const [header = '', ...lines] = payload.replace(/\n$/, '').split('\n');
  const field = (name: string): string | undefined => new RegExp(`(?:^| )${name}:(\\S*)`).exec(header)?.[1];
  return lines.map((line) => `${field('processname') ?? ''} ${field('channel') ?? ''} | ${line}\n`).join('');
}

/** `body` is latin1. */
export function outcomeOf(handler: ListenerKeys['resultHandler'], body: string): Outcome {
  const printed = handler === 'supervisor-stdout' ? linesFor(Buffer.from(body, 'latin1').toString()) : '';
  return { isAccepted: handler !== 'default' || body === 'OK', printed };
}
