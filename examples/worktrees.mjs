// Three children edit at once, each in a git worktree of its own. Two are merged, and the third conflicts.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { defineAgent, openSupervisor } from "broodkit";

const folder = mkdtempSync(join(tmpdir(), "brood-example-"));
const cwd = join(folder, "project");
const identity = ["-c", "user.name=Example", "-c", "user.email=example@localhost"];
execFileSync("git", ["init", "--quiet", cwd]);
execFileSync("git", [...identity, "commit", "--quiet", "--allow-empty", "-m", "Start"], { cwd });

const writer = defineAgent(async (turn) => {
  const [file, text] = turn.text.split(": ");
  writeFileSync(join(turn.cwd, file), `${text}\n`);
  return `Wrote ${file}.`;
});

const brood = await openSupervisor({ home: join(folder, "home"), agents: { writer } });
const children = [];
for (const prompt of ["greeting.txt: Hello", "farewell.txt: Goodbye", "greeting.txt: Good morning"]) {
  children.push(await brood.spawn({ agent: "writer", prompt, cwd, worktree: true, background: true }));
}
for (const child of children) {
  await child.wait();
  const { files } = await child.diff();
  const { state } = await child.merge();
  console.log(`${files[0].path}: ${state}`);
}
await brood.close();
rmSync(folder, { recursive: true });
