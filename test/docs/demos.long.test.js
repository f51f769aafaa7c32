// The demos that the README names, as package.json runs them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ROOT } from '../../scripts/root.js';
import { shell, test } from '../support/product.js';

const { scripts } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

const SHOWS = {
  demo: /exits with code 69.*RetriesExhausted.*Runs: 6 \(3 clean, 0 recycled, 3 failed\)/s,
  'demo:pool': /restarted main:0, main:1, main:2, main:3.*SIGTERM.*finished its job.*exits with code 0/s,
  'demo:scale': /the busy one stays.*running +busy.*no worker is left.*no worker is left.*exits with code 0/s,
};

for (const [name, shown] of Object.entries(SHOWS)) {
  test(`npm run ${name} shows what it promises`, async () => {
    const demo = await shell(`cd "$CLONE" && ${scripts[name]}`, { env: { CLONE: ROOT } });
    expect(demo.stdout).toMatch(shown);
    expect(demo.code).toBe(0);
  });
}
