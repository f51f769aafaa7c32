import { defineConfig } from 'vitest/config';

const testsIn = (name) => ({ name, include: [`test/${name}/**/*.test.{js,ts}`], testTimeout: 120_000 });
const globalSetup = 'test/support/setup.js';

export default defineConfig({
  test: {
    // Most black-box tests wait on real processes rather than compute.
    maxWorkers: 3,
    projects: [
      { test: testsIn('unit') },
      { test: { ...testsIn('product'), globalSetup } },
      { test: { ...testsIn('long'), globalSetup, testTimeout: 600_000 } },
    ],
  },
});
