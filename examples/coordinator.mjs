// A coordinator: a lead that may only read and delegate. Its worker, the same agent, may edit.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openSupervisor } from "broodkit";
import { scriptedAgent } from "broodkit/testing";

const edit = {
  ask: "README.md",
  kind: "edit",
  allowed: [{ say: "I edited it." }],
  denied: [{ say: "I may not edit." }],
};
const agent = scriptedAgent({
  turns: [
    {
      when: "You are a coordinator",
      steps: [{ call: "spawn_agent", args: { prompt: "Edit it", name: "worker" } }, edit],
    },
    { steps: [edit] },
  ],
});

const home = mkdtempSync(join(tmpdir(), "brood-example-"));
const brood = await openSupervisor({ home, agents: { agent }, permissions: "approve-all" });
const lead = await brood.spawn({ agent: "agent", prompt: "Get the README edited", coordinator: true });
console.log(`coordinator: ${(await lead.wait()).text}`);
console.log(`worker: ${(await (await brood.get("worker")).wait()).text}`);
await brood.close();
rmSync(home, { recursive: true });
