import { defineConfig } from "vitest/config";

// The time limits only catch a hang: no test passes or fails by its speed.
export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      {
        test: {
          name: "core",
          include: ["tests/**/*.test.ts"],
          exclude: ["tests/agents/**"],
          testTimeout: 60_000,
          hookTimeout: 60_000,
          expect: { poll: { timeout: 30_000, interval: 20 } },
        },
      },
      {
        test: {
          name: "agents",
          include: ["tests/agents/*.test.ts"],
          testTimeout: 180_000,
          hookTimeout: 60_000,
          expect: { poll: { timeout: 90_000, interval: 50 } },
        },
      },
    ],
  },
});
