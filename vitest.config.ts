import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** Each keeps a core busy for long, and would leave the other idle if it began last. */
const HEAVY = /lifecycle\/memory|robustness\/|daemon\/no-daemon|store\/faults/;

class HeavyFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number => (HEAVY.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

// The time limits only catch a hang: no test passes or fails by its speed.
export default defineConfig({
  test: {
    maxWorkers: 2,
    sequence: { sequencer: HeavyFirst },
    projects: [
      {
        test: {
          name: "core",
          include: ["tests/**/*.test.ts"],
          exclude: ["tests/agents/**", "tests/browser/**", "tests/remote/**"],
          setupFiles: ["tests/support/environment.ts"],
          // Much of a test's time is spent waiting for a process.
          maxWorkers: 4,
          // Packages are loaded once for all files. The setup file gives each its own copy of our modules.
          isolate: false,
          sequence: { groupOrder: 1 },
          testTimeout: 60_000,
          hookTimeout: 60_000,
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
          include: ["tests/agents/*.test.ts"],
          testTimeout: 180_000,
          hookTimeout: 60_000,
          expect: { poll: { timeout: 90_000, interval: 50 } },
        },
      },
    ],
  },
});
