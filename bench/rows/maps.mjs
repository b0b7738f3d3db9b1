// What a map costs as its rows grow, and when it is run again.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { atMost, mb, ms, times } from "../figures.mjs";
import { inLab } from "../lab.mjs";
import { medians, peakResidentMemory, timed } from "../measure.mjs";

const [FEW, MANY] = [1000, 10_000];
const BUDGETS = { "": [], " with a budget": ["--max-cost", "100"] };

export async function map() {
  const rows = [];
  for (const [label, flags] of Object.entries(BUDGETS)) {
    const few = await inLab((lab) => mapOf(lab, FEW, flags));
    const many = await inLab((lab) => mapOf(lab, MANY, flags));
    const growth = (what, figure, show) => ({
      work: `a map of 10,000 rows${label}, ${what}`,
      ours: show(many[figure]),
      beside: `1,000 rows ${show(few[figure])}`,
      ...atMost(many[figure] / few[figure], MANY / FEW, times),
    });
    rows.push(growth("wall time", "first", ms), growth("the daemon's peak memory", "memory", mb), {
      work: "that map again, wall time",
      ours: ms(many.again),
      beside: `its first run ${ms(many.first)}`,
      ...atMost(many.again / many.first, 0.1, times),
    });
  }
  return rows;
}

/** The rows share one agent's process, so that starting processes hides nothing. */
async function mapOf(lab, count, flags) {
  writeFileSync(join(lab.cwd, "rows.txt"), Array.from({ length: count }, (_, at) => `item ${at}`).join("\n"));
  const { pid } = await lab.daemon();
  const run = async () => {
    const { wall, stdout } = await lab.brood("map", "rows.txt", "--prompt", "Fix {}", "--share", "--json", ...flags);
    assert.equal(stdout.match(/"state":"completed"/g).length, count);
    return wall;
  };
  return { first: await run(), memory: peakResidentMemory(pid), ...(await medians(3, { again: run })) };
}

/** Chains of ten tasks. The command returns once they are placed, and one works at a time meanwhile. */
export async function plan() {
  const placed = (count) =>
    inLab(async (lab) => {
      const task = (_, at) => `- [ ] t${at}: Do ${at}\n${at % 10 === 0 ? "" : `      after: t${at - 1}\n`}`;
      writeFileSync(join(lab.cwd, "plan.md"), Array.from({ length: count }, task).join(""));
      await timed(
        [
          "bash",
          "-ec",
          "git init -qb main; git -c user.name=Bench -c user.email=bench@localhost commit -q --allow-empty -m Start",
        ],
        lab,
      );
      await lab.daemon();
      const { wall, stdout } = await lab.brood(
        "work",
        "plan.md",
        "--background",
        "--no-sandbox",
        "--merge-check",
        "true",
        "--concurrency",
        "1",
      );
      assert.equal(stdout.trim().split("\n").length, count);
      return wall;
    });
  const [few, many] = [await placed(FEW), await placed(MANY)];
  const work = "a plan of 10,000 tasks in chains, read and placed, wall time";
  return [{ work, ours: ms(many), beside: `1,000 tasks ${ms(few)}`, ...atMost(many / few, 12, times) }];
}
