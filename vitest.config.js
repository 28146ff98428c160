import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['tests/**/*.test.js'],
    testTimeout: 120_000,
    maxWorkers: '100%',
    // The built package runs as users get it, untransformed.
    server: { deps: { external: [/\/dist\//] } },
  },
});
