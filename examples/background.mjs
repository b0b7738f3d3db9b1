// A background worker: the parent's turn ends, and the report wakes it for another.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { defineAgent, openSupervisor } from "broodkit";

const worker = defineAgent(async (turn) => turn.text.toUpperCase());
const lead = defineAgent(async (turn) => {
  if (turn.reports.length > 0) return `Woken with: ${turn.reports[0].text}`;
  await turn.spawn({ agent: "worker", prompt: turn.text, background: true });
  return "Started it.";
});

const home = mkdtempSync(join(tmpdir(), "brood-example-"));
const brood = await openSupervisor({ home, agents: { lead, worker } });
const child = await brood.spawn({ agent: "lead", prompt: "quietly" });
console.log((await child.wait()).text);
await brood.close();
rmSync(home, { recursive: true });
