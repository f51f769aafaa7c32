// What the tests of restart, pause, resume and scale share.
import { RUNAGAIN, start } from './product.js';

/** Shell: says that it is up, and when asked to end finishes its job first, which lasts while the file `busy` exists. */
export const WORKER = `trap 'echo "asked $RUNAGAIN_RUN"; while [ -e busy ]; do sleep 0.01; done; echo "done $RUNAGAIN_RUN"; exit 0' TERM
  [ ! -e broken ] || { echo "no such class" >&2; exit 3; }
  echo "up $RUNAGAIN_RUN"; while :; do sleep 1000 & wait $!; done`;

export const linesWith = ({ lines }, word) => lines.filter((line) => line.startsWith(`${word} `));

/** Resolves once `count` runs are up. */
export async function startWorkers(count, options, more) {
  const supervisor = start(options, WORKER, more);
  await supervisor.until(() => linesWith(supervisor, 'up').length >= count);
  return supervisor;
}

export const instancesOf = async (supervisor, field) =>
  (await supervisor.status()).instances.map((each) => each[field]);

export const asUser = (uid) => ['setpriv', `--reuid=${uid}`, `--regid=${uid}`, '--clear-groups'];

export const execAs = async (supervisor, uid, ...args) =>
  (await supervisor.enter([...asUser(uid), RUNAGAIN, ...args])).ended;

/** Perl: `connected($suffix)` opens one of the sockets of the supervisor in this container. */
export const PERL_SOCKETS = String.raw`use Socket; $| = 1; $SIG{PIPE} = 'IGNORE';
  ($container) = readlink('/proc/self/ns/mnt') =~ /(\d+)/;
  ($name) = do { local (@ARGV, $/) = '/proc/net/unix'; <> } =~ m{@(runagain/$container/\d+/\w+)};
  sub address { pack_sockaddr_un("\0" . $_[0] . '.' x (107 - length $_[0])) }
  sub connected { socket(my $s, AF_UNIX, SOCK_STREAM, 0); connect($s, address($name . $_[0])) or die "connect: $!"; $s }
`;
