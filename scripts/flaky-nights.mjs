// Nights of forty good tasks and one bad one, under a check that fails one run in five by chance. The check is both
// each child's own and the branch's. It exits with 1 if the bad task lands, or if over one night in twenty has a mend.
//
//   node scripts/flaky-nights.mjs [--first 1] [--nights 20]
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { defineAgent, openSupervisor } from "../dist/index.js";
import { Random } from "./chaos/random.mjs";

const GOOD_TASKS = 40;
const MOST_RUNS = 5000;

const options = { first: { type: "string", default: "1" }, nights: { type: "string", default: "20" } };
const [first, nights] = Object.keys(options).map((name) => Number(parseArgs({ options }).values[name]));
let spoiled = 0;
for (let seed = first; seed < first + nights; seed++) {
  const { landed, mends, hasBadLanded, runs } = await playNight(seed);
  console.log(`Night ${seed}: ${landed} landed, ${mends} mends of good work, ${runs} runs of the check.`);
  if (mends > 0 || landed < GOOD_TASKS) spoiled++;
  if (hasBadLanded) console.log("The bad task has landed.");
  if (hasBadLanded) process.exitCode = 1;
}
console.log(`${nights - spoiled} of ${nights} nights had no mend of good work.`);
if (spoiled > nights / 20) process.exitCode = 1;

async function playNight(seed) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "brood-flakes-")));
  const [cwd, dice, log] = ["project", "dice", "log"].map((name) => join(folder, name));
  const random = new Random(`flakes ${seed}`);
  writeFileSync(dice, Array.from({ length: MOST_RUNS }, () => (random.oneIn(5) ? "1\n" : "0\n")).join(""));
  mkdirSync(cwd);
  const identity = ["-c", "user.name=broodkit", "-c", "user.email=broodkit@localhost"];
  execFileSync("git", ["init", "--quiet"], { cwd });
  execFileSync("git", [...identity, "commit", "--quiet", "--allow-empty", "-m", "Start"], { cwd });

  const tasks = new Map();
  let mends = 0;
  const author = defineAgent((turn) => {
    if (!tasks.has(turn.id)) writeFileSync(join(turn.cwd, turn.text), "");
    else if (tasks.get(turn.id) !== "bad") mends++;
    tasks.set(turn.id, tasks.get(turn.id) ?? turn.text);
    return "Done.";
  });
  const brood = await openSupervisor({ home: join(folder, "home"), agents: { author } });
  try {
    // Each run finds its own line in the log, so no two throw the same die.
    const flaky = `echo $$ >> ${log}; exit $(sed -n "$(grep -nx $$ ${log} | tail -1 | cut -d: -f1)p" ${dice})`;
    const terms = { agent: "author", cwd, merge: true, check: flaky, mergeCheck: `test -e bad && exit 1; ${flaky}` };
    const prompts = Array.from({ length: GOOD_TASKS }, (_, at) => `good-${at}`).toSpliced(
      random.between(0, GOOD_TASKS),
      0,
      "bad",
    );
    const reports = await Promise.all(prompts.map(async (prompt) => (await brood.spawn({ ...terms, prompt })).wait()));
    const landed = prompts.filter((_, at) => reports[at].outcome === "landed");
    const runs = readFileSync(log, "utf8").split("\n").length - 1;
    return { landed: landed.length, mends, hasBadLanded: landed.includes("bad"), runs };
  } finally {
    await brood.close();
    rmSync(folder, { recursive: true, force: true });
  }
}
