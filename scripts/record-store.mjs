// Writes tests/fixtures/stores/format-N.db with the built package. Never run it again for a format that was released.
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { defineAgent, openSupervisor } from "broodkit";

const worker = defineAgent(async function* (turn) {
  yield { kind: "tool", text: "Read a.ts", data: { lines: 3 } };
  yield { kind: "usage", usage: { inputTokens: 10, costUsd: 0.5 } };
  yield `Did ${turn.text}, naïvely.`;
  if (turn.text === "too much") throw new Error("Usage limit reached");
});
const lead = defineAgent(async (turn) => {
  await turn.tools().task_create.execute({ subject: "Parse" });
  for (const [name, prompt] of Object.entries({ done: "a little", failed: "too much" })) {
    await (await turn.spawn({ agent: "worker", name, prompt })).wait();
  }
  return "One of two.";
});

const home = mkdtempSync(join(tmpdir(), "brood-store-"));
const brood = await openSupervisor({ home, agents: { lead, worker } });
const child = await brood.spawn({ agent: "lead", name: "lead", prompt: "Lead", team: true, cwd: "/", inbox: "unread" });
await (await brood.get(child.id)).wait();
await brood.close();

// SQLite keeps `user_version` at this place in its header.
const format = readFileSync(join(home, "brood.db")).readUInt32BE(60);
mkdirSync("tests/fixtures/stores", { recursive: true });
copyFileSync(join(home, "brood.db"), `tests/fixtures/stores/format-${format}.db`);
rmSync(home, { recursive: true });
