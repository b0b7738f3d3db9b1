// `npm run bench [-- NAME...]` prints the table of docs/performance.md. It needs Linux and bash.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { availableParallelism, cpus, loadavg, totalmem } from "node:os";
import { round } from "./figures.mjs";
import { here, inLab } from "./lab.mjs";
import { ps, run } from "./rows/commands.mjs";
import { live } from "./rows/crowds.mjs";
import { dashboard } from "./rows/dashboard.mjs";
import { growth, ignored } from "./rows/growth.mjs";
import { merge } from "./rows/merge.mjs";
import { night } from "./rows/night.mjs";
import { opencode } from "./rows/opencode.mjs";
import { plan } from "./rows/plan.mjs";
import { chunks, million } from "./rows/streams.mjs";

const benchmarks = { night, merge, growth, ignored, plan, dashboard, live, million, opencode, ps, run, chunks };

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(benchmarks);
const unknown = names.find((name) => !Object.hasOwn(benchmarks, name));
if (unknown !== undefined) {
  console.error(`There is no benchmark ${JSON.stringify(unknown)}. Choose from ${Object.keys(benchmarks).join(", ")}.`);
  process.exit(2);
}

const quietly = { cwd: here(".."), stdio: ["ignore", process.stderr, process.stderr] };
// It follows the lock file. `npm ci` would refuse that, for lacking the optional packages of other platforms.
const install = ["install", "--no-save", "--prefix", "bench", "--loglevel", "error"];
if (!existsSync(here("node_modules"))) execFileSync("npm", install, quietly);
if (names.includes("opencode")) execFileSync(process.execPath, ["scripts/install-agents.mjs"], quietly);

const [loadBefore] = loadavg();
printRow(["name", "work", "broodkit", "beside", "result", "target"]);
printRow(Array(6).fill("---"));
for (const name of names) {
  for (const { work, ours = "", beside = "", result, target = "", met = true } of await inLab(benchmarks[name])) {
    printRow([name, work, ours, beside, met ? result : `**${result}, missed**`, target]);
  }
}
console.log(
  `\n${cpus()[0].model}, ${availableParallelism()} cores, ${round(totalmem() / 2 ** 30)} GiB, Linux, ` +
    `Node ${process.versions.node}. Load average ${round(loadBefore)} before the run, which took ` +
    `${Math.round(process.uptime())} s.`,
);

function printRow(cells) {
  console.log(`| ${cells.join(" | ")} |`);
}
