import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { CONSUMER, inspect, RUNAGAIN } from '../support/images.js';

await describe('Dockerfile.example', () => {
  void it('the target `runagain` holds nothing else, and is not root', async () => {
    const { config, root } = await inspect(RUNAGAIN);
    assert.deepEqual([readdirSync(root), readdirSync(join(root, 'opt'))], [['opt'], ['runagain']]);
    assert.match(config.User, /^[1-9]/);
  });

  void it('the target `consumer` starts through the launcher, has no other Node, and is not root', async () => {
    const { config, root } = await inspect(CONSUMER);
    const nodes = readdirSync(root, { recursive: true }).filter((path) => path.endsWith('/node'));
    assert.deepEqual(nodes, ['opt/runagain/runagain-lib/node']);
    assert.deepEqual(config.Entrypoint, ['/opt/runagain/runagain', '--']);
    assert.match(config.User, /^[1-9]/);
  });
});
