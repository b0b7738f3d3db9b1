// What it costs to read a plan and place its tasks, as the plan grows.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { atMost, ms, times } from "../figures.mjs";
import { inLab } from "../lab.mjs";
import { timed } from "../measure.mjs";

export async function plan() {
  const [few, many] = [await inLab((lab) => placeChains(lab, 1000)), await inLab((lab) => placeChains(lab, 10_000))];
  const work = "a plan of 10,000 tasks in chains, read and placed, wall time";
  return [{ work, ours: ms(many), beside: `1,000 tasks ${ms(few)}`, ...atMost(many / few, 12, times) }];
}

/** Starts a plan in chains of ten, of which one task works at a time. Gives how long the command took to return. */
export async function placeChains(lab, count, prompt = (at) => `Do ${at}`) {
  const task = (_, at) => `- [ ] t${at}: ${prompt(at)}\n${at % 10 === 0 ? "" : `      after: t${at - 1}\n`}`;
  writeFileSync(join(lab.cwd, "plan.md"), Array.from({ length: count }, task).join(""));
  const identity = "-c user.name=Bench -c user.email=bench@localhost";
  await timed(["bash", "-ec", `git init -qb main; git ${identity} commit -q --allow-empty -m Start`], lab);
  await lab.daemon();
  const terms = ["--background", "--no-sandbox", "--merge-check", "true", "--concurrency", "1"];
  const { wall, stdout } = await lab.brood("work", "plan.md", ...terms);
  assert.equal(stdout.trim().split("\n").length, count);
  return wall;
}
