// Each ticket is implemented in a worktree, reviewed by a second agent, and merged. It is safe to kill: give it a
// folder, as in `node pipeline.mjs /tmp/tickets`, and it goes on where it stopped.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { openSupervisor } from "broodkit";
import { scriptedAgent } from "broodkit/testing";
import { z } from "zod";

const kept = process.argv[2];
const folder = resolve(kept ?? mkdtempSync(join(tmpdir(), "brood-example-")));
const cwd = join(folder, "project");
if (!existsSync(cwd)) {
  const identity = ["-c", "user.name=Example", "-c", "user.email=example@localhost"];
  execFileSync("git", ["init", "--quiet", cwd]);
  execFileSync("git", [...identity, "commit", "--quiet", "--allow-empty", "-m", "Start"], { cwd });
}

// These two stand in for agents such as "opencode" and "claude".
const edit = ["sh", "-c", 'echo "$TICKET" >> "$TURNS"; echo done > "$TICKET.txt"'];
const author = scriptedAgent({ turns: [{ steps: [{ run: edit }, { say: '{"risk": "low"}' }] }] });
const reviewer = scriptedAgent({ turns: [{ steps: [{ say: '{"approved": true, "findings": ""}' }] }] });

const brood = await openSupervisor({ home: join(folder, "home"), agents: { author, reviewer } });
const job = brood.job("tickets", { cwd });
console.log("Working on the tickets.");
for (const ticket of ["T-1", "T-2", "T-3", "T-4"]) {
  const report = await job.run({
    key: ticket,
    agent: "author",
    prompt: `Implement ${ticket}, and say how risky the change is.`,
    env: { TICKET: ticket, TURNS: join(folder, "turns.log") },
    schema: z.object({ risk: z.enum(["low", "high"]) }),
    review: "reviewer",
    merge: true,
  });
  if (report.state === "completed") console.log(`${ticket}: ${report.merge.state}, ${report.output.risk} risk`);
  else console.log(`${ticket}: ${report.error?.message ?? report.state}`);
}
await brood.close();
if (!kept) rmSync(folder, { recursive: true });
