// A fork: a child that starts with another's conversation, which it leaves untouched.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { defineAgent, openSupervisor } from "broodkit";

const listener = defineAgent(async (turn) => {
  const told = turn.history().filter((message) => message.kind === "prompt");
  return `I was told: ${told.map((message) => message.text).join(", then ")}`;
});

const home = mkdtempSync(join(tmpdir(), "brood-example-"));
const brood = await openSupervisor({ home, agents: { listener } });
const source = await brood.spawn({ agent: "listener", prompt: "the plan" });
await source.wait();
for (const prompt of ["try it one way", "try it another"]) {
  const fork = await brood.spawn({ fork: source.id, prompt });
  console.log((await fork.wait()).text);
}
await brood.close();
rmSync(home, { recursive: true });
