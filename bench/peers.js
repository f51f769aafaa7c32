// How to have each supervisor run a command again and again, with no pause that it can be told to leave out.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { RUNAGAIN } from './rig.js';

const loop = (command) => ['bash', '-c', 'while :; do "$@"; done', 'loop', ...command];

export const PEERS = {
  runagain: { program: RUNAGAIN, argv: (_directory, command) => [RUNAGAIN, '--min-uptime', '0', '--', ...command] },
  'bash loop': { program: 'bash', argv: (_directory, command) => loop(command) },
  tini: { program: 'tini', restarts: false, argv: (_directory, command) => ['tini', '--', ...command] },
  s6: {
    program: 's6-supervise',
    argv(directory, command) {
      mkdirSync(join(directory, 'service'));
      writeFileSync(join(directory, 'service/run'), `#!/bin/sh\nexec ${command.join(' ')}\n`, { mode: 0o755 });
      return ['s6-supervise', 'service'];
    },
  },
  supervisord: {
    program: 'supervisord',
    argv(directory, command) {
      const lines = [
        '[supervisord]',
        'nodaemon=true',
        '[program:probe]',
        `command=${command.join(' ')}`,
        'autorestart=true',
        'startsecs=0',
      ];
      writeFileSync(join(directory, 'supervisord.conf'), lines.join('\n'));
      return ['supervisord', '-c', 'supervisord.conf'];
    },
  },
  pm2: {
    program: 'pm2-runtime',
    argv(directory, [script, ...args]) {
      const app = {
        script,
        args,
        interpreter: 'none',
        min_uptime: 100,
        max_restarts: 1e9,
        restart_delay: 0,
        vizion: false,
        pmx: false,
      };
      writeFileSync(join(directory, 'pm2.json'), JSON.stringify({ apps: [app] }));
      return ['pm2-runtime', '--no-auto-exit', 'start', 'pm2.json'];
    },
  },
};
