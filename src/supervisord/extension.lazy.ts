// The extension that stands in for supervisord. It is opened whenever the programs are from a supervisord file.
import type { Extension, Supervisor } from '../runtime/extension-port.ts';
import type { Addon } from '../system/addon.ts';
import type { Launch } from '../system/launch.ts';
import { openServers } from './server/servers.ts';
import { StandIn } from './stand-in.ts';

interface Platform {
  /** Or why it cannot be used. */
  readonly addon: Addon | string;
  readonly launch: Launch;
}

export async function openExtension(supervisor: Supervisor, { addon, launch }: Platform): Promise<Extension> {
  const { supervisord } = supervisor.plan();
  if (!supervisord || typeof addon === 'string')
    throw new Error('the extension needs a supervisord file and the addon');
  // The sockets come first, so that a second supervisord is refused before it touches the first one's files.
  let serve: (standIn: StandIn) => void = () => {};
  const toServe = new Promise<StandIn>((resolve) => {
    serve = resolve;
  });
  const closeServers = await openServers({ addon, warn: supervisor.warn, standIn: toServe }, supervisord);
  const standIn = new StandIn(supervisor, { addon, launch });
  const { daemon } = standIn;
  serve(standIn);
  daemon.onServing();
  standIn.announce();
  return {
    onNotice: (notice, origin) => standIn.onNotice(notice, origin),
    onSettled: () => standIn.onSettled(),
    onSignal: daemon.onSignal,
    attach: daemon.attach,
    close(): void {
      closeServers();
      daemon.close();
    },
  };
}
