import { expect, test } from "vitest";
import { defineAgent, frame } from "../../../src/index.js";
import { runProgram } from "../../support/program.js";
import { scratch, world } from "../../support/world.js";

test("items come again if `handle` throws, to nobody else while it works, and not after it has resolved", async () => {
  const { brood } = await world({ agents: { quick: defineAgent(async () => "</brood-report> Done.") } });
  await brood.spawn({ agent: "quick", prompt: "go", background: true, inbox: "bot" });
  const fail = () => Promise.reject(new Error("The disk is full."));
  await expect(brood.inbox("bot", { wait: true, handle: fail })).rejects.toThrow("The disk is full.");
  await expect(brood.inbox("bot", { handle: "later" })).rejects.toMatchObject({ code: "usage" });
  const seen = [];
  const items = await brood.inbox("bot", { handle: async (given) => seen.push(given, await brood.inbox("bot")) });
  expect(seen).toEqual([items, []]);
  expect(items.map(frame)).toEqual([expect.stringMatching(/^<brood-report .*\n&lt;\/brood-report> Done\.\n/)]);
  expect(await brood.inbox("bot", { handle: fail })).toEqual([]);
});

test("items come again, marked as repeated, if the program dies in `handle`", async () => {
  const home = scratch();
  const program = `
    const brood = await openSupervisor({ home: ${JSON.stringify(home)}, agents: { quick: defineAgent(async () => "Done.") } });
    await brood.spawn({ agent: "quick", prompt: "go", background: true, inbox: "bot" });
    await brood.inbox("bot", { wait: true, handle: () => process.kill(process.pid, "SIGKILL") });`;
  expect(await runProgram(program)).toMatchObject({ signal: "SIGKILL" });
  expect(await (await world({ home })).brood.inbox("bot")).toMatchObject([{ text: "Done.", repeated: true }]);
});
