// What a map costs as its rows grow, and when it is run again.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { atMost, mb, ms, times } from "../figures.mjs";
import { inLab } from "../lab.mjs";
import { medians, peakResidentMemory } from "../measure.mjs";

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
