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
  testTimeout: 60_000,
  expect: { poll: { timeout: 30_000, interval: 20 } },
};

/** These start `brood`, git or bubblewrap many times in each test, which is too slow for the loop of `npm test`. */
const END_TO_END = [
  "tests/{docs,examples}.test.ts",
  "tests/{surfaces,supervisor/daemon,landing,features/sandbox}/**/*.test.ts",
];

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
          exclude: ["tests/{real-agents,browser,remote,stress}/**", ...END_TO_END],
        },
      },
      { test: { ...onProcesses, name: "e2e", include: END_TO_END } },
      {
        test: {
          ...onOwnParts,
          name: "stress",
          include: ["tests/stress/*.test.ts"],
          testTimeout: 60_000,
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
          tags: [{ name: "extended", description: "Cases of the matrix that have a CI job of their own, for time." }],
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
