// A team: named teammates claim tasks from one list, in the order that their dependencies allow.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { defineAgent, openSupervisor } from "broodkit";

const mate = defineAgent(async (turn) => {
  const { task_claim, task_update } = turn.tools();
  for (;;) {
    const id = /^You have task (\d+)/.exec(await task_claim.execute({}))?.[1];
    if (!id) return "Nothing is ready for me.";
    await task_update.execute({ id, status: "completed" });
  }
});
const lead = defineAgent(async (turn) => {
  if (turn.reports.length > 0) return "The team has reported.";
  const { task_create } = turn.tools();
  await task_create.execute({ subject: "Write the parser" });
  await task_create.execute({ subject: "Write the printer" });
  await task_create.execute({ subject: "Test both", blocked_by: [1, 2] });
  for (const name of ["left", "right"]) await turn.spawn({ agent: "mate", name, prompt: "Work", background: true });
});

const home = mkdtempSync(join(tmpdir(), "brood-example-"));
const brood = await openSupervisor({ home, agents: { lead, mate } });
const child = await brood.spawn({ agent: "lead", prompt: "Build it", team: true });
await child.wait();
for (const task of await child.tasks()) console.log(`${task.subject}: ${task.status}`);
await brood.close();
rmSync(home, { recursive: true });
