// One cell of the workers' suite: a real worker's app, and a Redis at its default address, in a network of their own.
//
// A job is sent as ID or ID:KIND, and notes "took ID" and "done ID" in the file `jobs`. A job of the kind "wait" lasts
// until the file `go` exists, "slow" outlasts a time limit of 1 s, and "last" makes its worker exit as planned.
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { readBacklog } from '../support/backlog.js';
import { needs, needsRoot } from '../support/needs.js';
import { Process, readOrEmpty, scratch, start, until } from '../support/product.js';
import { WORKERS } from './known.js';

const wordsOf = (text) => text.split(' ').filter(Boolean);

class Cell {
  #redis;
  #container;

  constructor(worker, dir, within) {
    this.worker = worker;
    this.where = { dir, within, env: { HOME: dir, PYTHONDONTWRITEBYTECODE: '1', ...worker.env } };
  }

  #spawn(words) {
    return new Process([...this.where.within, ...words], this.where);
  }

  /** After `stopRedis`, it has the data that it had. */
  async startRedis() {
    this.#redis = this.#spawn(['redis-server', '--bind', '127.0.0.1', '--unixsocket', 'redis.sock']);
    await this.#redis.until(() => /ready to accept connections/i.test(this.#redis.stdout));
  }

  async stopRedis() {
    this.#redis.child.kill('SIGTERM');
    await this.#redis.ended;
  }

  /** Starts a container whose entrypoint is runagain. */
  start({ options = '', command = this.worker.work } = {}) {
    return (this.#container = start(options, wordsOf(command), this.where));
  }

  async send(...jobs) {
    const { code, stdout, stderr } = await this.#spawn([...wordsOf(this.worker.send), ...jobs.map(String)]).ended;
    expect(code, stdout + stderr).toBe(0);
  }

  /** Ends the jobs of the kind "wait". */
  letJobsFinish() {
    writeFileSync(join(this.where.dir, 'go'), '');
  }

  /** How many times each job has come to the step "took" or "done", by its id. */
  counts(step) {
    const counts = {};
    for (const [, id] of readOrEmpty(join(this.where.dir, 'jobs')).matchAll(new RegExp(`^${step} (.+)$`, 'gm')))
      counts[id] = (counts[id] ?? 0) + 1;
    return counts;
  }

  until(condition) {
    return this.#container ? this.#container.until(condition) : until(condition);
  }

  took(...ids) {
    return this.until(() => ids.every((id) => this.counts('took')[id]));
  }

  done(...ids) {
    return this.until(() => ids.every((id) => this.counts('done')[id]));
  }

  /** Waits until Redis holds no job that is ready or in hand, so that none can come round again. */
  drained() {
    const [source, prefix] = this.worker.backlog;
    const redis = { socket: join(this.where.dir, 'redis.sock') };
    return this.until(async () => (await readBacklog(redis, source, { prefix })) === 0);
  }

  /** These jobs, and no others, were each taken once and done once. */
  expectEachOnce(...ids) {
    const once = Object.fromEntries(ids.map((id) => [id, 1]));
    expect({ took: this.counts('took'), done: this.counts('done') }, this.worker.name).toEqual({
      took: once,
      done: once,
    });
  }
}

export async function openCell(context, name) {
  const worker = WORKERS[name];
  needsRoot(context);
  for (const tool of [['redis-server'], ['iproute2', 'command -v ip'], worker.needs]) needs(context, ...tool);
  const dir = scratch(worker.files);
  cpSync(new URL(`apps/${name}`, import.meta.url), dir, { recursive: true });
  const network = new Process(['unshare', '--net', 'sh', '-c', 'ip link set lo up && echo up && exec sleep infinity']);
  await network.printed('up');
  const cell = new Cell(worker, dir, ['nsenter', `--net=/proc/${network.child.pid}/ns/net`]);
  await cell.startRedis();
  return cell;
}

/** 1 to `count`. */
export const ids = (count) => Array.from({ length: count }, (_each, index) => index + 1);
