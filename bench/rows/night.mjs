// How long a night takes, beside what its agents, its setup and its check need.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { atMost, ms, times } from "../figures.mjs";
import { inLab } from "../lab.mjs";
import { timed } from "../measure.mjs";

const [TASKS, AT_ONCE, SETUP, CHECK] = [40, 8, 1500, 3000];
const CHAIN = 5;

/** From 3 to 9 s, evenly spread, in a fixed order that is neither rising nor falling. */
const DURATIONS = Array.from(
  { length: TASKS },
  (_, at) => 3000 + Math.round((6000 * ((at * 17) % TASKS)) / (TASKS - 1)),
);

export async function night() {
  const slots = Array(AT_ONCE).fill(0);
  for (const duration of DURATIONS) slots[slots.indexOf(Math.min(...slots))] += duration;
  const chains = Array(TASKS / CHAIN).fill(0);
  for (const [at, duration] of DURATIONS.entries()) chains[Math.floor(at / CHAIN)] += duration;

  const row = async (work, agents, comesAfter) => {
    const [wall, ideal] = [await inLab((lab) => play(lab, comesAfter)), SETUP + CHECK + agents + CHECK];
    return { work, ours: ms(wall), beside: `the ideal ${ms(ideal)}`, ...atMost(wall / ideal, 1.15, times) };
  };
  return [
    await row("40 tasks, eight at once, wall time", Math.max(...slots), () => false),
    {
      ...(await row("the same in eight chains of five", Math.max(...chains), (at) => at % CHAIN > 0)),
      target: "",
      met: true,
    },
  ];
}

async function play(lab, comesAfter) {
  const task = (duration, at) =>
    `- [ ] t${at}: Do ${at}\n      work ${duration}\n${comesAfter(at) ? `      after: t${at - 1}\n` : ""}`;
  mkdirSync(join(lab.cwd, "src"));
  writeFileSync(join(lab.cwd, "src/index.txt"), "A line.\n");
  writeFileSync(join(lab.cwd, "plan.md"), DURATIONS.map(task).join(""));
  const start =
    "git init -qb main; git config user.name Bench; git config user.email bench@localhost; git add .; git commit -qm Start";
  await timed(["bash", "-ec", start], lab);
  lab.configure({ worktree: { setup: `sleep ${SETUP / 1000}` }, merge: { check: `sleep ${CHECK / 1000}` } });
  await lab.daemon();
  const { wall, stdout } = await lab.brood("work", "plan.md", "--no-sandbox", "--concurrency", `${AT_ONCE}`);
  assert.equal(stdout.match(/^landed /gm).length, TASKS);
  return wall;
}
