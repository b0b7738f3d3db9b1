// Kills the daemon, agents and clients at random while trees grow, and checks the laws after each round.
import { randomInt } from "node:crypto";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { readEvidence } from "./evidence.mjs";
import { brokenLaws } from "./laws.mjs";
import { Random } from "./random.mjs";
import { playRound } from "./round.mjs";

const MOST_KILLS_A_ROUND = 20;

const { seed, kills } = readOptions();
const began = performance.now();
const totals = {};
const sweeps = [];
const count = (what, amount = 1) => {
  totals[what] = (totals[what] ?? 0) + amount;
};

// By an exit, so that the round in play ends its processes.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => process.exit(130));

console.log(`Seed ${seed}, ${kills} kills.`);
for (let number = 1, done = 0; done < kills && !process.exitCode; number++) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "brood-chaos-")));
  const round = await playRound(folder, new Random(`${seed}/${number}`), Math.min(kills - done, MOST_KILLS_A_ROUND));
  const evidence = readEvidence(folder);
  const faults = [...round.faults, ...brokenLaws(evidence)];
  done += round.kills.length;
  tally(round, evidence);
  console.log(`Round ${number}: ${evidence.runs.length} runs, ${round.kills.length} kills, ${faults.length} faults.`);
  if (faults.length === 0) rmSync(folder, { recursive: true });
  else fail([...faults, `The round's home and logs are kept in ${folder}.`].join("\n"), 1);
}
summarize();

function readOptions() {
  const options = { seed: { type: "string" }, kills: { type: "string" } };
  try {
    const { seed = `${randomInt(1e9)}`, kills = "100" } = parseArgs({ options }).values;
    if (!/^[1-9]\d*$/.test(kills)) throw new Error(`--kills takes a whole number above 0, not "${kills}".`);
    if (process.platform !== "linux") throw new Error("This needs Linux, for /proc.");
    return { seed, kills: Number(kills) };
  } catch (error) {
    fail(`${error.message}\nUsage: npm run chaos -- [--seed TEXT] [--kills COUNT]`, 2);
    process.exit();
  }
}

function fail(message, code) {
  console.error(message);
  process.exitCode = code;
}

function tally(
  round,
  { children, runs, messages, acknowledged, sightings, clients, checkout, followed, verdicts, gateLog },
) {
  sweeps.push(...round.sweeps);
  count("rounds");
  count("children", children.length);
  count("children of children", children.filter(({ ancestors }) => ancestors.length > 0).length);
  count("events followed", followed.length);
  count("merges", checkout.merged.length);
  count("commits of the user's", checkout.usersCommits.length);
  count("late writes", gateLog.match(/^wrote late/gm)?.length ?? 0);
  for (const { gate, state } of verdicts) count(`verdicts: ${gate} ${state}`);
  count("pauses of the daemon", round.freezes);
  count("prompts acknowledged", acknowledged.length);
  count("parkings", messages.filter(({ text }) => text?.startsWith("Parked")).length);
  count("reports seen", sightings.length);
  count("reports seen as repeated", sightings.filter(({ repeated }) => repeated).length);
  count("waiting clients that outlived a daemon", clients.filter((each) => each.outlived && each.reported).length);
  for (const kind of round.kills) count(`kills: ${kind}`);
  for (const { outcome } of runs) count(`runs: ${outcome?.error?.kind ?? outcome?.state}`);
}

function summarize() {
  console.log();
  for (const what of Object.keys(totals).sort()) console.log(`${String(totals[what]).padStart(6)} ${what}`);
  sweeps.sort((a, b) => a - b);
  const at = (share) => `${Math.round(sweeps[Math.ceil(sweeps.length * share) - 1])} ms`;
  const times = `median ${at(0.5)}, 95% ${at(0.95)}, longest ${at(1)}`;
  if (sweeps.length > 0) console.log(`From a daemon's death to its last process's, ${sweeps.length} times: ${times}.`);
  const seconds = Math.round((performance.now() - began) / 1000);
  console.log(`${process.exitCode ? "A law was broken" : "Every law held"}. Seed ${seed}, ${seconds} s.`);
}
