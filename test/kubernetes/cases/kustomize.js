import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { execute } from '../support/execute.js';
import { CONSUMER, inspect, RUNAGAIN } from '../support/images.js';
import * as cluster from '../support/kubectl.js';
import { EXAMPLE, kustomize } from '../support/kustomize.js';
import { container, example, onOwnAddress, podSpecOf, renamed, withVariables } from '../support/manifests.js';
import { doneOf, ids, redis } from '../support/queue.js';

const { create, get, kubectl, main, readyPodOf, removeDeployments, status, until, untilLogged } = cluster;

const LAUNCHER = ['/opt/runagain/runagain', '--'];
const firstOf = (deployment) => podSpecOf(deployment).containers[0];
const namesOf = (list) => list.map(({ name }) => name);

/** The example's Deployments say nothing of security, and the lab insists. What a component adds gets no such help. */
function restricted(deployment) {
  const spec = podSpecOf(deployment);
  spec.securityContext = { runAsNonRoot: true, runAsUser: 1000, seccompProfile: { type: 'RuntimeDefault' } };
  for (const each of [...(spec.initContainers ?? []), ...spec.containers])
    if (each.name !== 'install-runagain') each.securityContext = container('').securityContext;
  return onOwnAddress(deployment);
}

/** Runs one component over deployment.yaml, after changes to its container. */
async function through(component, changes, annotations = {}) {
  const [deployment] = example('deployment');
  Object.assign(firstOf(deployment), { env: undefined, ports: undefined }, changes);
  deployment.metadata.annotations = annotations;
  return (await kustomize({ resources: EXAMPLE.resources, components: [`../${component}`] }, [deployment])).consumer;
}

await describe('the Kustomize components', { concurrency: true }, () => {
  void it('init-container puts Deployments of four shapes to work under runagain, ready by its probes', async (t) => {
    const images = [...EXAMPLE.images, { name: 'registry.example.com/orders', newName: CONSUMER.split(':')[0] }];
    const { web, ...workers } = await kustomize({ ...EXAMPLE, images });
    assert.deepEqual(web, (await kustomize({ resources: EXAMPLE.resources })).web);
    await create(...Object.values(workers).map(restricted));
    t.after(() => removeDeployments(...Object.keys(workers)));
    await redis('rpush', 'orders', ...ids('order', 150));

    const pods = {};
    for (const name of Object.keys(workers)) pods[name] = await readyPodOf(`app=${name}`);
    await untilLogged(pods.mail, 'mail batch 3');
    await untilLogged(pods.reports, 'reports batch 2');
    await untilLogged(pods.billing, 'billing batch 2 at 1.08 EUR');
    await until(
      () => doneOf('order'),
      (done) => done.length === 150,
    );
    assert.equal((await status(pods.mail)).instances.length, 2);
    for (const name of Object.values(pods)) {
      const seen = await get('pod', name);
      const { containerPort } = seen.spec.containers[0].ports.find((port) => port.name === 'runagain');
      const metrics = await execute('curl', ['-sf', `http://${seen.status.podIP}:${containerPort}/metrics`]);
      assert.match(metrics, /^runagain_runs_total\{outcome="clean"\} [1-9]/m);
      assert.equal(main(seen).restartCount, 0);
    }

    // What the manual gives for finding the Deployments that have no command.
    const columns = 'custom-columns=NAME:.metadata.name,COMMAND:.spec.template.spec.containers[0].command';
    assert.match(await kubectl('get', 'deployments', '-o', columns), /^orders +\[\/opt\/runagain\/runagain -- php /m);

    const { initContainers, containers } = podSpecOf(workers.billing);
    assert.deepEqual(namesOf(initContainers), ['install-runagain', 'fetch-rates']);
    assert.deepEqual(namesOf(containers), ['billing', 'proxy']);
    assert.deepEqual(namesOf(containers[0].ports), ['runagain', 'debug']);
    assert.deepEqual(containers[1].command, ['sleep', '1d']);
  });

  // The lab's containerd has no image volumes, so the image's files come from a persistent volume instead.
  void it("image-volume passes the API server, and works with the image's files in the volume's place", async (t) => {
    const own = { name: 'registry.example.com/runagain', newName: 'example.com/own', newTag: '2' };
    const { reports } = await kustomize({ ...EXAMPLE, components: ['prepare', '../image-volume'], images: [own] });
    const spec = podSpecOf(restricted(renamed('mounted', reports)));
    const asPod = JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'mounted' }, spec });
    const accepted = await execute('kubectl', ['create', '--dry-run=server', '-o', 'json', '-f', '-'], asPod);
    const { volumes, initContainers } = JSON.parse(accepted).spec;
    assert.deepEqual([volumes[0].image.reference, initContainers], ['example.com/own:2', undefined]);

    const size = { storage: '1Gi' };
    const claim = { accessModes: ['ReadOnlyMany'], resources: { requests: size } };
    const volume = {
      accessModes: ['ReadOnlyMany'],
      capacity: size,
      hostPath: { path: (await inspect(RUNAGAIN)).root },
    };
    spec.volumes = [{ name: volumes[0].name, persistentVolumeClaim: { claimName: 'image', readOnly: true } }];
    await create(
      { apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: 'image' }, spec: volume },
      { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'image' }, spec: claim },
      reports,
    );
    t.after(() => removeDeployments('mounted'));
    await untilLogged(await readyPodOf('app=mounted'), 'reports batch 2');
  });

  void it('probes alone serves an image whose ENTRYPOINT is runagain', async (t) => {
    const deployment = await through('probes', { livenessProbe: undefined, readinessProbe: undefined });
    deployment.spec.replicas = 1;
    const { command, livenessProbe, readinessProbe } = firstOf(deployment);
    assert.deepEqual(
      [command, livenessProbe.httpGet.path, readinessProbe.httpGet.path],
      [undefined, '/livez', '/readyz'],
    );
    await create(onOwnAddress(withVariables(renamed('built-in', deployment), { QUEUE: 'idle' })));
    t.after(() => removeDeployments('built-in'));
    await kubectl('rollout', 'status', 'deployment/built-in', '--timeout=120s');
  });

  void it('the build fails, and does not guess, where it cannot know the command', async () => {
    for (const changes of [{}, { args: ['--queue', 'mail'] }])
      await assert.rejects(through('init-container', changes), /missing path: .*containers\/0\/command\/0/);
    const wrong = through('init-container', { command: ['php'] }, { 'runagain/entrypoint': 'none' });
    await assert.rejects(wrong, /testing value .*containers\/0\/command failed/);
  });

  void it('a Deployment can keep its own probes, and always keeps its startup probe', async () => {
    const probe = { exec: { command: ['true'] } };
    const own = { command: ['php'], livenessProbe: probe, readinessProbe: undefined, startupProbe: probe };
    const probesOf = (first) => [first.livenessProbe.exec, first.readinessProbe?.httpGet.path, first.startupProbe];
    const kept = firstOf(await through('init-container', own, { 'runagain/probes': 'own' }));
    assert.deepEqual(
      [kept.command, probesOf(kept)],
      [
        [...LAUNCHER, 'php'],
        [probe.exec, undefined, probe],
      ],
    );
    assert.deepEqual(probesOf(firstOf(await through('init-container', own))), [undefined, '/readyz', probe]);
  });
});
