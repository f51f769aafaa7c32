import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import * as cluster from '../support/kubectl.js';
import { awaitFile, bare, container, pod } from '../support/manifests.js';

const { create, exec, isReady, kubectl, main, runagain, status, untilLogged, untilPod, untilStatus } = cluster;

const PORT = 9500;
const PROBES = {
  httpGet: (check) => ({ httpGet: { path: `/${check}z`, port: PORT } }),
  exec: (check) => ({ exec: { command: ['/opt/runagain/runagain', 'status', '--check', check] } }),
};

await describe('what can be seen of a running pod', { concurrency: true }, () => {
  for (const [kind, probe] of Object.entries(PROBES)) {
    void it(`${kind} probes: failing runs make a pod unready but not dead; a frozen supervisor is restarted`, async (t) => {
      const name = `probed-${kind.toLowerCase()}`;
      const timing = { periodSeconds: 2, timeoutSeconds: 5 };
      const settings = { MAX_RETRIES: 'unlimited', BACKOFF_MAX: '1s', ...(kind === 'httpGet' && { LISTEN: PORT }) };
      const worker = container(
        '[ -s /data/pid ] || echo $PPID >/data/pid; sleep 0.5; [ ! -e /data/broken ]',
        settings,
        {
          readinessProbe: { ...probe('ready'), ...timing, failureThreshold: 1 },
          livenessProbe: { ...probe('live'), ...timing, initialDelaySeconds: 5, failureThreshold: 2 },
        },
      );
      // PID 1 cannot be frozen from inside its namespace, so the pod shares one.
      await create(pod(name, [worker], { shareProcessNamespace: true, terminationGracePeriodSeconds: 1 }));
      t.after(() => kubectl('delete', 'pod', name));
      await untilPod(name, isReady);

      await exec(name, 'touch', '/data/broken');
      await untilPod(name, (seen) => !isReady(seen));
      // Long enough for the liveness probe to have failed twice, were it going to.
      await untilStatus(name, ({ consecutiveFailures }) => consecutiveFailures >= 8);
      await exec(name, 'rm', '/data/broken');
      assert.equal(main(await untilPod(name, isReady)).restartCount, 0);

      await exec(name, 'sh', '-c', 'kill -STOP $(cat /data/pid)');
      const restarted = await untilPod(name, (seen) => main(seen).restartCount === 1);
      assert.match(main(restarted).lastState.terminated.message, /^Running: runagain was killed without warning/);
    });
  }

  void it('kubectl exec reads the status and the failed run, on a read-only root', async () => {
    const script = 'echo "run $RUNAGAIN_RUN"; case $RUNAGAIN_RUN in 2) exit 3;; 4) sleep 1d;; esac';
    await create(pod('inspected', [container(script, { BACKOFF: '10ms' })]));
    await untilLogged('inspected', 'run 4');
    const { state, run, cleanExits, failures } = await status('inspected');
    assert.deepEqual({ state, run, cleanExits, failures }, { state: 'running', run: 4, cleanExits: 2, failures: 1 });
    assert.match(await runagain('inspected', 'status'), /running/);
    assert.equal(await runagain('inspected', 'logs', '--failed'), 'run 2\n');
  });

  void it('a named state directory survives a container restart', async () => {
    const script = 'echo "run $RUNAGAIN_RUN"; [ $RUNAGAIN_RUN -ge 3 ] || exit 5; sleep 1d';
    await create(pod('stateful', [container(script, { STATE_DIR: '/data/state', MAX_RETRIES: 1, BACKOFF: '10ms' })]));
    const restarted = await untilPod('stateful', (seen) => main(seen).restartCount === 1);
    assert.equal(main(restarted).lastState.terminated.exitCode, 5);
    const lastMessage = 'jsonpath={.status.containerStatuses[0].lastState.terminated.message}';
    assert.match(await kubectl('get', 'pod', 'stateful', '-o', lastMessage), /^RetriesExhausted: /);
    const { recentRuns, consecutiveFailures } = await untilStatus('stateful', ({ run }) => run === 3);
    assert.deepEqual([recentRuns.map(({ exitCode }) => exitCode), consecutiveFailures], [[5, 5], 0]);
    assert.equal(await runagain('stateful', 'logs', '--failed'), 'run 2\n');
  });

  void it("with shareProcessNamespace, a run's leftovers are ended and a neighbour's processes are not", async () => {
    const script = `echo $PPID >/data/pid; setsid sleep 1001 & ${awaitFile('go')}`;
    const neighbour = bare('neighbour', '(setsid sleep 1002 &); exec sleep 1003');
    const worker = container(script, { MAX_RUNS: 3 });
    await create(pod('shared', [worker, neighbour], { shareProcessNamespace: true, restartPolicy: 'Never' }));
    const beside = (...command) => kubectl('exec', 'shared', '-c', 'neighbour', '--', ...command);
    const processes = () => beside('ps', '-o', 'pid,args');
    const sleepers = (listing) => listing.match(/^ *\d+ sleep 100\d$/gm);

    const before = await cluster.until(processes, (listing) => sleepers(listing).length === 3);
    assert.ok(Number(await beside('cat', '/data/pid')) > 1);
    await beside('touch', '/data/go');
    const ended = await untilPod('shared', (seen) => main(seen).state.terminated);
    assert.match(main(ended).state.terminated.message, /^Completed: .*\nRuns: 3 /);
    const neighbours = sleepers(before).filter((line) => !line.endsWith('1001'));
    assert.deepEqual(sleepers(await processes()), neighbours);
  });
});
