// Three agents try one task, each in a worktree. A judge reads their diffs, and only the best is merged.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openSupervisor } from "broodkit";
import { scriptedAgent } from "broodkit/testing";
import { z } from "zod";

const folder = mkdtempSync(join(tmpdir(), "brood-example-"));
const cwd = join(folder, "project");
const identity = ["-c", "user.name=Example", "-c", "user.email=example@localhost"];
execFileSync("git", ["init", "--quiet", cwd]);
execFileSync("git", [...identity, "commit", "--quiet", "--allow-empty", "-m", "Start"], { cwd });

// These stand in for agents such as "opencode", "claude" and "codex".
const writing = (text) =>
  scriptedAgent({ turns: [{ steps: [{ run: ["sh", "-c", `echo ${text} > greeting.txt`] }, { say: "Written." }] }] });
const rivals = { terse: writing("Hi"), warm: writing("Welcome back"), formal: writing("Good day") };
const judge = scriptedAgent({ turns: [{ when: "Welcome back", steps: [{ say: '{"best": "warm"}' }] }] });

const brood = await openSupervisor({ home: join(folder, "home"), agents: { ...rivals, judge } });
const job = brood.job("greeting", { cwd });
const prompt = "Write a friendly greeting into greeting.txt.";
const attempts = await Promise.all(Object.keys(rivals).map((agent) => job.run({ agent, prompt, worktree: true })));
const finished = attempts.filter(({ state }) => state === "completed");

const diffs = [];
for (const { agent, child } of finished) diffs.push(`${agent}:\n${(await (await brood.get(child)).diff()).patch}`);
const verdict = await job.run({
  key: "verdict",
  agent: "judge",
  prompt: `The task was: ${prompt}\nWhose work is best?\n\n${diffs.join("\n")}`,
  schema: z.object({ best: z.enum(finished.map(({ agent }) => agent)) }),
  readOnly: true,
});
if (verdict.state === "completed") {
  const winner = finished.find(({ agent }) => agent === verdict.output.best);
  await brood.merge([winner.child]);
  console.log(`${winner.agent} won: ${readFileSync(join(cwd, "greeting.txt"), "utf8").trim()}`);
}
await brood.close();
rmSync(folder, { recursive: true });
