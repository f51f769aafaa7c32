import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { create, exec, isReady, kubectl, untilLogged, untilPod } from '../support/kubectl.js';
import { container, pod } from '../support/manifests.js';

await describe('kubectl exec in the example image', () => {
  void it("finds runagain on PATH, and the container's variables in /proc/1/environ", async (t) => {
    await create(pod('on-path', [container('echo ready; exec sleep 1d', { MAX_RETRIES: 3 })]));
    t.after(() => kubectl('delete', 'pod', 'on-path'));
    await untilPod('on-path', isReady);
    await untilLogged('on-path', 'ready');
    assert.equal(JSON.parse(await exec('on-path', 'runagain', 'status', '--json')).state, 'running');
    const variables = (await exec('on-path', 'cat', '/proc/1/environ')).split('\0');
    assert.ok(variables.includes('RUNAGAIN_MAX_RETRIES=3'), variables.join());
  });
});
