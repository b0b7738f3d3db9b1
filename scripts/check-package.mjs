// Installs the package as a user would, outside the checkout, and runs the demo and a typed program on each Node given.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";

const PROGRAM = `
import { defineAgent, openSupervisor, type Report } from "broodkit";
import { scriptedAgent } from "broodkit/testing";

const worker = scriptedAgent({ turns: [{ steps: [{ say: "installed" }] }] });
const lead = defineAgent(async (turn) => {
  const report: Report = await (await turn.spawn({ agent: "worker", prompt: "go", background: true })).wait();
  return report.state === "failed" ? report.error.message : report.text;
});
const brood = await openSupervisor({ home: "state", agents: { lead, worker } });
console.log((await (await brood.spawn({ agent: "lead", prompt: "go", background: true })).wait()).text);
await brood.close();
`;

const nodes = [process.execPath, ...process.argv.slice(2).map((path) => resolve(path))];
const folder = mkdtempSync(join(tmpdir(), "brood-package-"));
const run = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });

try {
  const packed = run(".", "npm", "pack", "--silent", "--pack-destination", folder).trim().split("\n").at(-1);
  const tarball = join(folder, packed);
  const strays = run(".", "tar", "-tzf", tarball).replace(
    /^package\/((dist|docs|examples|skills)\/.*|(README|CHANGELOG|CONTRIBUTING).md|LICENSE|package.json)\n/gm,
    "",
  );
  assert.equal(strays, "");
  console.log(run(".", "npx", "--yes", "publint@0.3.15", "run", "--strict", tarball));
  console.log(run(".", "npx", "--yes", "@arethetypeswrong/cli@0.18.5", "--profile", "esm-only", tarball));

  for (const [name, source] of Object.entries({ packed: tarball, cloned: `git+file://${resolve(".")}` })) {
    const project = join(folder, name);
    mkdirSync(project);
    writeFileSync(join(project, "package.json"), '{"type": "module"}');
    writeFileSync(join(project, "program.ts"), PROGRAM);
    run(project, "npm", "install", "--silent", source, "@types/node@20");
    run(
      project,
      resolve("node_modules/.bin/tsc"),
      "--strict",
      "--module",
      "nodenext",
      "--target",
      "es2022",
      "--types",
      "node",
      "program.ts",
    );
    assert.equal(existsSync(join(project, "node_modules/@temporalio")), false);
    for (const node of nodes) tryOut(project, node, name);
  }

  run(folder, "npm", "install", "--silent", "--global", "--prefix", join(folder, "global"), tarball);
  assert.match(run(folder, join(folder, "global/bin/brood"), "demo"), /Still running: 0/);
  console.log("The packed package works as a global install.");
} finally {
  rmSync(folder, { recursive: true, force: true });
}

function tryOut(cwd, node, name) {
  const env = { PATH: [dirname(node), process.env.PATH].join(delimiter), HOME: cwd, BROOD_HOME: join(cwd, "home") };
  const use = (program, ...args) => spawnSync(program, args, { cwd, env, encoding: "utf8" });
  const program = use(node, "program.js");
  assert.deepEqual([program.stdout, program.stderr], ["installed\n", ""]);
  const demo = use("node_modules/.bin/brood", "demo");
  assert.equal(demo.status, 0, demo.stderr);
  assert.doesNotMatch(demo.stderr, /Warning/);
  assert.match(use("node_modules/.bin/brood", "worker", "--queue", "q").stderr, /npm install @temporalio/);
  console.log(`The ${name} package works on Node ${use(node, "--version").stdout.trim()}.`);
}
