// What supervisorctl says about how to call it.
import type { Session } from './session.ts';

const USAGE: Readonly<Record<string, readonly [operands: string, purpose: string]>> = {
  status: ['[NAME...]', 'Show the state of processes. Exit 3 if one is not running, and 4 if one is unknown'],
  start: ['NAME...', 'Start processes, and wait until they have lasted startsecs'],
  stop: ['NAME...', 'Stop processes, and wait until they have ended'],
  restart: ['NAME...', 'Stop processes, and then start them'],
  signal: ['SIGNAL NAME...', 'Send a signal to processes'],
  pid: ['[NAME...]', 'Print the pid of processes, or of the supervisor'],
  tail: ['[-f|-BYTES] NAME [stderr]', "Print the end of a process's log, or follow it"],
  maintail: ['[-f|-BYTES]', "Print the end of the supervisor's log, or follow it"],
  clear: ['NAME...', 'Empty the logs of processes'],
  reread: ['', 'Read the file again, and show what differs'],
  update: ['[GROUP...]', 'Read the file again, and apply what differs'],
  add: ['GROUP...', 'Start using groups from the file as it was last read'],
  remove: ['GROUP...', 'Stop using groups whose processes have all stopped'],
  avail: ['', 'List the processes of the file as it was last read'],
  reload: ['', 'Stop everything, read the file again, and start afresh'],
  shutdown: ['', 'Stop everything, and end the supervisor'],
  version: ['', "Print the server's version of supervisord"],
};

function usageLine([action, [operands, purpose]]: readonly [string, readonly [string, string]]): string {
  return `  ${`${action} ${operands}`.padEnd(32)}${purpose}`;
}

export function help(): string {
  return `Usage: supervisorctl [-c FILE] [-s URL] [-u USER] [-p PASSWORD] [ACTION [ARGUMENT...]]

This is runagain's supervisorctl. With no ACTION, it reads one from each line of stdin. It has no fg.

  -c, --configuration FILE        The file whose [supervisorctl] section names the server
  -s, --serverurl URL             unix://PATH or http://HOST:PORT
  -u, --username USER
  -p, --password PASSWORD

Actions, where NAME is a process, GROUP:PROCESS, GROUP:* or all:
${Object.entries(USAGE).map(usageLine).join('\n')}`;
}

export function failWithUsage(session: Session, action: string, mistake: string): void {
  session.fail(`Error: ${mistake}`);
  session.say(`Usage: supervisorctl ${action} ${USAGE[action]?.[0] ?? ''}`.trimEnd());
}
