import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import * as cluster from '../support/kubectl.js';
import { bare, container, example, onOwnAddress, pod, withVariables } from '../support/manifests.js';
import { doneOf, ids, redis } from '../support/queue.js';

const { create, exec, get, isReady, kubectl, main, status, until, untilLogged, untilPod, untilStatus } = cluster;

const detailsOf = async (name) => (await status(name)).instances.map(({ detail }) => detail);
const pidsOf = async (name) => (await status(name)).instances.map(({ pid }) => pid);
const times = (count, detail) => Array(count).fill(detail);

await describe('control from kubectl exec', { concurrency: true }, () => {
  void it('pool.yaml: plain `runagain` shows, pauses, resumes, scales and restarts a pool, and no job is lost', async (t) => {
    const [deployment] = example('pool');
    deployment.spec.replicas = 1;
    // Each replacement of a restart must last this long, one after another.
    await create(onOwnAddress(withVariables(deployment, { QUEUE: 'steered', RUNAGAIN_READY_AFTER: '1s' })));
    t.after(() => cluster.removeDeployments('pool'));
    const name = await cluster.readyPodOf('app=pool');
    const runagain = (...args) => exec(name, 'runagain', ...args);
    assert.equal((await runagain('status')).match(/^ *main:\d +running /gm).length, 4);

    await redis('rpush', 'steered', 'c-in-hand:wait');
    await untilLogged(name, ' | working on c-in-hand');
    const pausing = runagain('pause');
    await untilStatus(name, ({ instances }) => instances.filter(({ detail }) => detail === 'paused').length === 3);
    await redis('rpush', 'go', 'now');
    await pausing;
    assert.deepEqual([await detailsOf(name), await doneOf('c-')], [times(4, 'paused'), ['c-in-hand']]);
    await redis('rpush', 'steered', ...ids('c-', 500));
    await untilPod(name, (seen) => !isReady(seen));
    assert.equal(await redis('llen', 'steered'), '500');

    await runagain('resume');
    await runagain('scale', '2');
    await untilPod(name, isReady);
    await until(
      () => doneOf('c-'),
      (done) => done.length >= 501,
    );
    assert.deepEqual((await doneOf('c-')).toSorted(), ['c-in-hand', ...ids('c-', 500)].toSorted());

    const before = await pidsOf(name);
    await runagain('restart');
    const kept = (await pidsOf(name)).filter((pid) => before.includes(pid));
    assert.deepEqual([await detailsOf(name), kept], [times(2, 'running'), []]);
    await assert.rejects(runagain('restart', 'mail'), { code: 1, stderr: /"mail" names no instance/ });
    assert.deepEqual([(await status(name)).failures, main(await get('pod', name)).restartCount], [0, 0]);
  });

  for (const shareProcessNamespace of [false, true]) {
    void it(`another container of the pod is refused and told why, with shareProcessNamespace ${shareProcessNamespace}`, async (t) => {
      const name = `guarded-${shareProcessNamespace}`;
      const containers = [container('sleep 1d', { STATE_DIR: '/data/state' }), bare('neighbour', 'sleep 1d')];
      await create(pod(name, containers, { shareProcessNamespace, terminationGracePeriodSeconds: 1 }));
      t.after(() => kubectl('delete', 'pod', name));
      await untilPod(name, isReady);
      await untilStatus(name, ({ state }) => state === 'running');

      const pauseBeside = (...variables) =>
        kubectl('exec', name, '-c', 'neighbour', '--', 'env', ...variables, 'runagain', 'pause');
      await assert.rejects(pauseBeside(), { code: 1, stderr: /another container: .*kubectl exec -c/ });
      // The same user, and the state directory tells it where the supervisor listens: only the container differs.
      const informed = pauseBeside('RUNAGAIN_STATE_DIR=/data/state');
      await assert.rejects(informed, { code: 1, stderr: /outside the supervisor's container/ });
      assert.deepEqual(await detailsOf(name), ['running']);
      await exec(name, 'runagain', 'pause');
      assert.deepEqual(await detailsOf(name), ['paused']);
    });
  }

  void it("a pool's termination message names the instance that failed", async () => {
    const script = '[ $RUNAGAIN_INSTANCE = 2 ] || exec sleep 1d; echo "no shard 2" >&2; exit 7';
    const pool = container(script, { INSTANCES: 3, MAX_RETRIES: 1, BACKOFF: '10ms' });
    await create(pod('sharded', [pool], { restartPolicy: 'Never' }));
    const { exitCode, message } = main(await untilPod('sharded', cluster.hasEnded)).state.terminated;
    assert.equal(exitCode, 7);
    assert.match(message, /^RetriesExhausted: [^\n]*main:2.*Last output:.*no shard 2/s);
  });
});
