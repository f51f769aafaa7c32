// What a program leaves behind, under the real supervisord and under ours.
import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { needs } from '../support/needs.js';
import { awaitFile, UNSHARE } from '../support/product.js';
import { Pair, program } from '../support/supervisord-pair.js';

const FILES = {
  // Answers the file NAME.ping, and finishes only some time after SIGTERM.
  daemon: `#!/bin/sh
trap 'echo "$1 asked" >>diary; [ $1 = deaf ] || { sleep 0.5; echo "$1 done" >>diary; exit; }' TERM
: >$1.up; while :; do [ -e $1.ping ] && mv $1.ping $1.pong && echo pong; sleep 0.02; done`,
  service: `#!/bin/sh\n$2 ./daemon $1 & ${awaitFile('$1.up')}; $3`,
};
const service = (name, how, ...keys) =>
  program(name, `%(here)s/service ${name} ${how}`, 'startsecs=0', 'autorestart=false', ...keys);

function open(context, server) {
  needs(context, 'PID namespaces (unshare)', `${UNSHARE.join(' ')} true`);
  if (server === 'real') needs(context, 'supervisord');
  return new Pair(context, { server, client: server, files: FILES });
}

async function answers(pair, name) {
  pair.write(`${name}.ping`, '');
  await pair.until(() => existsSync(pair.path(`${name}.pong`)));
}

for (const server of ['real', 'ours']) {
  test.concurrent(`under ${server === 'real' ? 'the real supervisord' : 'ours'}, a daemon outlives its run`, async (context) => {
    const pair = open(context, server);
    await pair.start(
      service('plain', 'env'),
      service('detached', 'setsid', 'stopasgroup=true'),
      service('stopped', 'env "exec sleep 1000"'),
    );
    await pair.reach('plain EXITED', 'detached EXITED', 'stopped RUNNING');
    await pair.until(() => existsSync(pair.path('stopped.up')));
    expect((await pair.ctl('stop stopped')).stdout).toBe('stopped: stopped\n');
    for (const name of ['plain', 'detached', 'stopped']) await answers(pair, name);
    expect(pair.read('diary')).toBe('');
  });
}

test.concurrent('killasgroup ends what is left in the group, and a stop asks each daemon once and waits', async (context) => {
  const pair = open(context, 'ours');
  await pair.start(service('grouped', 'env', 'killasgroup=true'), service('removed', 'setsid'));
  await pair.reach('grouped EXITED', 'removed EXITED');
  expect((await pair.ctl('remove removed')).code).toBe(0);
  await answers(pair, 'removed');
  pair.signal('SIGTERM');
  expect([await pair.ended, pair.read('diary')]).toEqual([
    0,
    'grouped asked\ngrouped done\nremoved asked\nremoved done\n',
  ]);
});

test.concurrent('a daemon that outlasts stopwaitsecs is killed, and the stop says so', async (context) => {
  const pair = open(context, 'ours');
  await pair.start(service('deaf', 'setsid', 'stopwaitsecs=1'));
  await pair.reach('deaf EXITED');
  pair.signal('SIGTERM');
  expect([await pair.ended, pair.read('diary')]).toEqual([137, 'deaf asked\n']);
});
