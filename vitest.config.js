import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // Most black-box tests wait on real processes rather than compute.
    maxWorkers: 3,
    projects: [
      { test: { name: 'unit', include: ['test/unit/**/*.test.js'], testTimeout: 120_000 } },
      {
        test: {
          name: 'product',
          include: ['test/product/**/*.test.js'],
          globalSetup: 'test/support/setup.js',
          testTimeout: 120_000,
        },
      },
    ],
  },
});
