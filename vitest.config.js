import { configDefaults, defineConfig } from 'vitest/config';

// test/ is laid out like src/, so a file's ending says which suite it is in.
const LONG = 'test/**/*.long.test.{js,ts}';
const WORKERS = 'test/workers/*.test.js';
const quick = (name, ending) => ({
  name,
  include: [`test/**/*.test.${ending}`],
  exclude: [...configDefaults.exclude, LONG, WORKERS],
  testTimeout: 120_000,
});
const globalSetup = 'test/support/setup.js';

export default defineConfig({
  test: {
    // Most black-box tests wait on real processes rather than compute.
    maxWorkers: 3,
    projects: [
      { test: quick('unit', 'ts') },
      { test: { ...quick('product', 'js'), globalSetup } },
      { test: { name: 'long', include: [LONG], globalSetup, testTimeout: 600_000 } },
      { test: { name: 'workers', include: [WORKERS], exclude: [LONG], globalSetup, testTimeout: 180_000 } },
    ],
  },
});
