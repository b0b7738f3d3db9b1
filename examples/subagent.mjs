// A blocking subagent: the parent waits, and the report is the result of that wait.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { defineAgent, openSupervisor } from "broodkit";

const counter = defineAgent(async (turn) => `${turn.text.split(" ").length} words`);
const lead = defineAgent(async (turn) => {
  const child = await turn.spawn({ agent: "counter", prompt: turn.text });
  return `The counter says: ${(await child.wait()).text}`;
});

const home = mkdtempSync(join(tmpdir(), "brood-example-"));
const brood = await openSupervisor({ home, agents: { lead, counter } });
const child = await brood.spawn({ agent: "lead", prompt: "to be or not to be" });
console.log((await child.wait()).text);
await brood.close();
rmSync(home, { recursive: true });
