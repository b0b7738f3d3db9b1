import { expect, test } from "vitest";
import { scriptedAgent } from "../../src/testing/index.js";
import { runProgram } from "../support/program.js";
import { scratch } from "../support/world.js";

test("after 10,000 functions and 300 processes, heap, listeners, timers and descriptors are where they began", {
  timeout: 300_000,
}, async () => {
  const agent = scriptedAgent({ turns: [{ steps: [{ tool: "Read" }, { say: "done" }] }] });
  const ran = await runProgram(
    `import { readdirSync } from "node:fs";
    import { getEventListeners } from "node:events";
    import { setTimeout as sleep } from "node:timers/promises";
    const quick = defineAgent(async function* (turn) {
      turn.defer(() => undefined);
      yield turn.text;
    });
    const brood = await openSupervisor({ home: ${JSON.stringify(scratch())}, agents: { quick, process: ${JSON.stringify(agent)} } });
    const { signal } = new AbortController();
    async function comeAndGo(agent, count, atOnce) {
      for (let done = 0; done < count; done += atOnce) {
        await Promise.all(Array.from({ length: atOnce }, async () => {
          const { state } = await (await brood.spawn({ agent, prompt: "x".repeat(500), timeout: "1h" })).wait({ signal });
          if (state !== "completed") throw new Error(state);
        }));
      }
    }
    async function measure() {
      for (let round = 0; round < 5; round++) gc(), await sleep(10);
      return {
        heap: process.memoryUsage().heapUsed,
        listeners: getEventListeners(signal, "abort").length + process.eventNames().flatMap((name) => process.listeners(name)).length,
        resources: process.getActiveResourcesInfo().sort(),
        descriptors: readdirSync("/dev/fd").length,
      };
    }
    await comeAndGo("quick", 1000, 10);
    await comeAndGo("process", 20, 4);
    const before = await measure();
    await comeAndGo("quick", 10_000, 10);
    await comeAndGo("process", 300, 4);
    console.log(JSON.stringify([before, await measure()]));
    await brood.close();`,
    { flags: ["--expose-gc"] },
  );
  expect(ran).toMatchObject({ code: 0, stderr: "" });
  const [before, after] = JSON.parse(ran.stdout);
  expect({ ...after, heap: 0 }).toEqual({ ...before, heap: 0 });
  // Compiled code accounts for some growth. To keep just the prompt of each child would take 5 MB.
  expect(after.heap - before.heap).toBeLessThan(2_000_000);
});
