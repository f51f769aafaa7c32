// What readings of a backlog cost Redis, when the jobs are large.
import { execFileSync, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { launch, newDirectory, RUNAGAIN, until } from './rig.js';
import { atMost } from './targets.js';

const SECONDS = 20;
const SIZES = { '100 kB': 100_000, '1 MB': 1_000_000 };
// The keys that all queues share, where a reading has to look into the jobs.
const ADD_JOB = {
  sidekiq: `redis.call('zadd', 'schedule', job, cjson.encode({queue = 'mail', args = {job, payload}}))`,
  celery: `redis.call('hset', 'unacked', job, cjson.encode({{body = payload}, '', 'mail'}))`,
};
const figureOf = (kind, size) => `readings: share of Redis's time, 200 ${kind} jobs of ${size} (%)`;
const CASES = Object.keys(ADD_JOB).flatMap((kind) => Object.keys(SIZES).map((size) => [kind, size]));

/** By Redis's own account of the time that it spent in scripts. */
async function shareOfTime(kind, bytes) {
  const directory = newDirectory();
  const socket = join(directory, 'redis');
  const server = spawn('redis-server', ['--port', '0', '--unixsocket', socket, '--save', ''], { stdio: 'ignore' });
  const call = (...words) => execFileSync('redis-cli', ['-s', socket, ...words], { encoding: 'utf8' });
  try {
    await until(() => existsSync(socket));
    call('eval', `local payload = string.rep('x', ${bytes}) for job = 1, 200 do ${ADD_JOB[kind]} end`, '0');
    call('config', 'resetstat');
    const source = [`--backlog=${kind}:mail`, `--backlog-url=unix://${socket}`];
    const supervisor = launch(directory, [RUNAGAIN, ...source, '--', 'sleep', '1000'], {});
    await sleep(SECONDS * 1000);
    await supervisor.kill();
    const times = call('info', 'commandstats').match(/(?<=^cmdstat_eval\w*:calls=\d+,usec=)\d+/gm);
    if (!times) throw new Error('the backlog was never read');
    return (100 * times.reduce((sum, microseconds) => sum + Number(microseconds), 0)) / (SECONDS * 1e6);
  } finally {
    server.kill();
  }
}

async function payloads() {
  const rows = [];
  for (const [kind, size] of CASES) rows.push([figureOf(kind, size), 'runagain', await shareOfTime(kind, SIZES[size])]);
  return rows;
}

export const MEASURES = { 'backlog-payloads': payloads };
export const NEEDS = { 'backlog-payloads': ['redis-server'] };
export const TARGETS = CASES.map(([kind, size]) => atMost(1, figureOf(kind, size)));
