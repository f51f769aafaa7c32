import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { BROKEN_CONSUMER, CONSUMER } from '../support/images.js';
import * as cluster from '../support/kubectl.js';
import { example, onOwnAddress, podSpecOf, renamed, withVariables } from '../support/manifests.js';
import { doneOf, ids, redis } from '../support/queue.js';

const { create, isReady, kubectl, main, podsOf, removeDeployments, until, untilStatus } = cluster;

const nameOf = ({ metadata }) => metadata.name;
const isStaying = ({ metadata }) => metadata.deletionTimestamp === undefined;

const podsWith = async (name, image) =>
  (await podsOf(`app=${name}`)).filter((each) => each.spec.containers[0].image === image && isStaying(each));

/** Starts an example under a name and a queue of its own, then rolls the broken image out. Resolves to the old pods. */
async function rollOutBrokenImage(name, deployment) {
  await create(onOwnAddress(withVariables(renamed(name, deployment), { QUEUE: name })));
  await kubectl('rollout', 'status', `deployment/${name}`, '--timeout=120s');
  const old = await podsWith(name, CONSUMER);
  assert.equal(old.length, deployment.spec.replicas);
  await kubectl('set', 'image', `deployment/${name}`, `consumer=${BROKEN_CONSUMER}`);
  return old;
}

await describe('a rollout of an image that crashes at start', { concurrency: true }, () => {
  for (const file of ['deployment', 'pool']) {
    void it(`${file}.yaml: the rollout of a crashing image stalls, and the old pods go on working`, async (t) => {
      const name = `stalled-${file}`;
      t.after(() => removeDeployments(name));
      const old = await rollOutBrokenImage(name, example(file)[0]);
      const [broken] = await until(
        () => podsWith(name, BROKEN_CONSUMER),
        (pods) => pods.length > 0,
      );
      // By now it has been probed during its first run, between runs, and during a retry.
      await untilStatus(nameOf(broken), ({ consecutiveFailures }) => consecutiveFailures >= 2);

      assert.deepEqual((await podsWith(name, BROKEN_CONSUMER)).map(isReady), [false]);
      const left = await podsWith(name, CONSUMER);
      assert.deepEqual(left.map(nameOf), old.map(nameOf));
      for (const each of left) assert.deepEqual([isReady(each), main(each).restartCount], [true, 0]);
      await assert.rejects(kubectl('rollout', 'status', `deployment/${name}`, '--timeout=1s'), /timed out/);
      await redis('rpush', name, ...ids(name, 50));
      await until(
        () => doneOf(name),
        (done) => done.length === 50,
      );
    });
  }

  void it('with --ready-after 0, the same image takes the place of a healthy pod', async (t) => {
    t.after(() => removeDeployments('unguarded'));
    const [deployment] = example('deployment');
    deployment.spec.replicas = 1;
    podSpecOf(deployment).containers[0].readinessProbe.periodSeconds = 1;
    await rollOutBrokenImage('unguarded', withVariables(deployment, { RUNAGAIN_READY_AFTER: '0' }));
    await until(
      () => podsWith('unguarded', CONSUMER),
      (healthy) => healthy.length === 0,
    );
  });
});
