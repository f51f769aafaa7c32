// Opens the supervisor's sockets. Until a client comes, they cost a descriptor each and nothing else.
import type { Addon } from '../system/addon.ts';
import { causeOf } from '../system/errors.ts';
import type * as ClientsModule from './clients.ts';
import { listen } from './listener.ts';
import { addressOf, newName } from './sockets.ts';

/** Returns the supervisor's name. Clients are answered from the next turn of the event loop on. */
export function openSockets(addon: Addon, tag: string, supervisor: ClientsModule.Supervisor): string | null {
  const name = newName(tag);
  let clients: ClientsModule.Clients | undefined;
  try {
    for (const kind of ['control', 'status'] as const) {
      listen(addon, addressOf(name, kind), (charge) => {
        clients ??= new (require('./clients.ts') as typeof ClientsModule).Clients(addon, supervisor);
        return clients.beginBatch(kind, charge);
      });
    }
    return name;
  } catch (error) {
    const what = '`runagain status` may need --state-dir, and `runagain restart` and the like will not work';
    supervisor.warn('control.failed', `${what}, since their socket cannot be made: ${causeOf(error)}`);
    return null;
  }
}
