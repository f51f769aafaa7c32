// How to have each supervisor run a command again and again, with no pause that it can be told to leave out.
// `argv` runs one copy. `pool` runs several, and `commandOf` puts each one's number into its command.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { RUNAGAIN } from './rig.js';

const numbers = (count) => Array.from({ length: count }, (_, number) => number);

function s6Service(path, command) {
  mkdirSync(path, { recursive: true });
  writeFileSync(join(path, 'run'), `#!/bin/sh\nexec ${command.join(' ')}\n`, { mode: 0o755 });
}

export function supervisordFile(directory, commandOf, count) {
  const lines = [
    '[supervisord]',
    'nodaemon=true',
    '[program:probe]',
    `command=${commandOf('%(process_num)d').join(' ')}`,
    'process_name=%(program_name)s_%(process_num)d',
    `numprocs=${count}`,
    'autorestart=true',
    'startsecs=0',
  ];
  writeFileSync(join(directory, 'supervisord.conf'), lines.join('\n'));
  return 'supervisord.conf';
}

function pm2(directory, commands) {
  const apps = commands.map(([script, ...args], number) => ({
    name: `probe${number}`,
    script,
    args,
    interpreter: 'none',
    min_uptime: 100,
    max_restarts: 1e9,
    restart_delay: 0,
    vizion: false,
    pmx: false,
  }));
  writeFileSync(join(directory, 'pm2.json'), JSON.stringify({ apps }));
  return ['pm2-runtime', '--no-auto-exit', 'start', 'pm2.json'];
}

export const runagainAt = (launcher) => ({
  program: launcher,
  argv: (_directory, command) => [launcher, '--min-uptime', '0', '--', ...command],
  pool: (_directory, commandOf, count) => [
    launcher,
    '--min-uptime',
    '0',
    '--instances',
    String(count),
    '--',
    ...commandOf('$(RUNAGAIN_INSTANCE)'),
  ],
});

export const PEERS = {
  runagain: runagainAt(RUNAGAIN),
  'bash loop': {
    program: 'bash',
    argv: (_directory, command) => ['bash', '-c', 'while :; do "$@"; done', 'loop', ...command],
    pool: (_directory, commandOf, count) => [
      'bash',
      '-c',
      `for i in {0..${count - 1}}; do while :; do ${commandOf('$i').join(' ')}; done & done; wait`,
    ],
  },
  tini: { program: 'tini', restarts: false, argv: (_directory, command) => ['tini', '--', ...command] },
  s6: {
    program: 's6-supervise',
    argv(directory, command) {
      s6Service(join(directory, 'service'), command);
      return ['s6-supervise', 'service'];
    },
    pool(directory, commandOf, count) {
      for (const number of numbers(count)) s6Service(join(directory, `services/${number}`), commandOf(number));
      return ['s6-svscan', 'services'];
    },
  },
  supervisord: {
    program: 'supervisord',
    argv: (directory, command) => ['supervisord', '-c', supervisordFile(directory, () => command, 1)],
    pool: (directory, commandOf, count) => ['supervisord', '-c', supervisordFile(directory, commandOf, count)],
  },
  pm2: {
    program: 'pm2-runtime',
    argv: (directory, command) => pm2(directory, [command]),
    pool: (directory, commandOf, count) => pm2(directory, numbers(count).map(commandOf)),
  },
};
