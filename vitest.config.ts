import { defineConfig } from "vitest/config";

/** A worker loads each module once for all of its files, so a test restores whatever it replaces. */
const onOwnParts = {
  setupFiles: ["tests/support/environment.ts"],
  isolate: false,
  hookTimeout: 60_000,
};

const onProcesses = {
  ...onOwnParts,
  // Much of a test's time is spent waiting for a process.
  maxWorkers: 4,
  sequence: { groupOrder: 1 },
  testTimeout: 180_000,
  expect: { poll: { timeout: 30_000, interval: 20 } },
};

// `npm test` runs core and stress, which need nothing more installed. Stress has fewer workers, for its floods.
// The time limits only catch a hang: no test passes or fails by its speed.
export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      {
        test: {
          ...onProcesses,
          name: "core",
          include: ["tests/**/*.test.ts"],
          exclude: ["tests/{real-agents,browser,remote,stress,guard,forge,features/sandbox}/**"],
        },
      },
      { test: { ...onProcesses, name: "guard", include: ["tests/guard/*.test.ts"] } },
      {
        test: {
          ...onProcesses,
          name: "forge",
          include: ["tests/forge/*.test.ts"],
          globalSetup: ["tests/forge/gitea-server.ts"],
          expect: { poll: { timeout: 60_000, interval: 100 } },
        },
      },
      { test: { ...onProcesses, name: "sandbox", include: ["tests/features/sandbox/*.test.ts"] } },
      {
        test: {
          ...onOwnParts,
          name: "stress",
          include: ["tests/stress/*.test.ts"],
          testTimeout: 180_000,
          expect: { poll: { timeout: 30_000, interval: 20 } },
        },
      },
      {
        test: {
          name: "remote",
          include: ["tests/remote/*.test.ts"],
          testTimeout: 240_000,
          hookTimeout: 60_000,
          expect: { poll: { timeout: 90_000, interval: 100 } },
        },
      },
      {
        test: {
          name: "browser",
          include: ["tests/browser/*.test.ts"],
          testTimeout: 120_000,
          hookTimeout: 60_000,
          expect: { poll: { timeout: 30_000, interval: 50 } },
        },
      },
      {
        test: {
          name: "agents",
          include: ["tests/real-agents/*.test.ts"],
          maxWorkers: 3,
          sequence: { groupOrder: 2 },
          testTimeout: 180_000,
          hookTimeout: 60_000,
          expect: { poll: { timeout: 90_000, interval: 50 } },
        },
      },
    ],
  },
});
