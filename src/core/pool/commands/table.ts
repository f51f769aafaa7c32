// The one table of commands. One that is missing here does not compile.
import type { CommandName, ControlCommand } from '../../control.ts';
import type { PoolEvent } from '../../protocol.ts';
import type { PoolTransition } from '../transition.ts';
import type { Answer } from './choose.ts';
import { pause, resume } from './pause.ts';
import { reload } from './reload.ts';
import { FROM_SIGNAL, newCommand, replyDone } from './replies.ts';
import { restart } from './restart.ts';
import { scale } from './scale.ts';
import { signal } from './signal.ts';

const MOST_COMMANDS = 32;
const MOST_EXACT_COMMANDS = 512;

/** `obstacle` is why the machine cannot carry it out. A mistake in the command itself is told first. */
type Handler<Name extends CommandName> = (
  pool: PoolTransition,
  command: ControlCommand<Name>,
  obstacle: string | null,
) => Answer;

const HANDLERS: { readonly [Name in CommandName]: Handler<Name> } = { restart, pause, resume, scale, signal, reload };

function carryOut<Name extends CommandName>(
  pool: PoolTransition,
  command: ControlCommand<Name>,
  obstacle: string | null,
): Answer {
  const { stop, phase, commands } = pool.state;
  // A signal starts nothing, and may be all that can end a run which holds up the stop.
  if ((stop && command.name !== 'signal') || phase.name !== 'running') return 'the supervisor is stopping';
  // These two are the ways out when every other command waits for a hung run.
  const isWayOut = command.name === 'signal' || ('timeoutMs' in command && command.timeoutMs !== undefined);
  const waiting = commands.filter(({ id }) => id !== FROM_SIGNAL && id !== null).length;
  // supervisord's clients send a command for each instance, and only they give exact targets.
  const isExact = 'targets' in command && typeof command.targets[0] === 'object';
  if (waiting >= (isExact ? MOST_EXACT_COMMANDS : isWayOut ? 2 * MOST_COMMANDS : MOST_COMMANDS))
    return `${waiting} commands are still going on. Wait for one to end`;
  return HANDLERS[command.name](pool, command, obstacle);
}

export function onCommand(
  pool: PoolTransition,
  { id, command, obstacle }: PoolEvent & { readonly type: 'command' },
): void {
  const answer = carryOut(pool, command, obstacle);
  if (typeof answer === 'string') return pool.emit({ type: 'reply', id, reply: { kind: 'refused', message: answer } });
  const { changed, ...order } = answer;
  const accepted = newCommand(id, order);
  pool.emit({ type: 'reply', id, reply: { kind: 'accepted', instances: changed } });
  if (order.goals.size === 0) replyDone(pool, accepted);
  else pool.setCommands([...pool.state.commands, accepted]);
}
