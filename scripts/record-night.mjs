// Has a released broodkit leave a night half done, and writes all that it left to tests/fixtures/nights/VERSION.
// Usage: node scripts/record-night.mjs FOLDER, where FOLDER is a built checkout of that release. Then `npm run format`.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { openDatabase } from "../dist/store/sqlite.js";
import { moveStore } from "./move-store.mjs";

const release = resolve(process.argv[2]);
const { version, bin } = JSON.parse(fs.readFileSync(join(release, "package.json"), "utf8"));
const { scriptedAgent } = await import(pathToFileURL(join(release, "dist/testing/index.js")).href);
const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "brood-night-")));
const repo = join(root, "repo");
const env = { PATH: process.env.PATH, HOME: root, BROOD_HOME: root, TZ: "UTC" };

const write = (name, text) => fs.writeFileSync(join(root, name), text);
const git = (cwd, args, input) => execFileSync("git", args.split(" "), { cwd, env, input });
const brood = (...args) => spawnSync(process.execPath, [join(release, bin.brood), ...args], { cwd: repo, env }).stdout;
const sh = (script) => ({ run: ["sh", "-c", script] });

/** Each row adds a line to its own file, so a row that is done twice shows. Two are at work at a time. */
const ROWS = {
  unmerged: [],
  landed: [],
  mended: [sh("touch ugly")],
  empty: [sh("rm empty.txt")],
  red: [sh("touch breaks-branch")],
  unchecked: [sh("touch breaks-check")],
  rejected: [sh("touch ugly-too")],
  crashed: [{ exit: 1 }],
  // Once `working` has the other slot, all the rows above have ended.
  queued: [{ until: join(root, "working") }],
  working: [sh("touch ~/working"), { hold: true }],
  later: [],
};
const HOLD = "if test -e queued.txt && rm ~/hold; then sleep 600; fi";
const MAP = ["map", "../rows.txt", "-p", "Do {}.", "--key", "{}", "--job", "night", "--concurrency", "2"];
const GATES = ["--check", "! test -e breaks-check", "--review", "critic", "--rounds", "2"];
const LANDING = ["--merge", "--merge-check", `${HOLD}; ! test -e breaks-branch`, "--into", "night"];

async function playNight() {
  const author = [
    ...Object.entries(ROWS).map(([row, steps]) => ({
      when: `Do ${row}\\.`,
      steps: [sh(`echo once >> ${row}.txt`), ...steps, { say: `Did ${row}.` }],
    })),
    { steps: [sh("rm -f ugly"), { say: "I did what I could." }] },
  ];
  const critic = [
    { when: "diff --git a/ugly", steps: [{ say: '{"approved": false, "findings": "Take out the ugly file."}' }] },
    { steps: [{ say: '{"approved": true, "findings": ""}' }] },
  ];
  const agents = { author: scriptedAgent({ turns: author }), critic: scriptedAgent({ turns: critic }) };
  write("config.json", JSON.stringify({ defaultAgent: "author", agents }));
  git(root, "init --template= --initial-branch=main repo");
  write("repo/README", "Start\n");
  git(repo, "add README");
  git(repo, "-c user.name=Tess -c user.email=tess@localhost commit -m Start");
  // Git would otherwise name this machine in what it logs.
  write(".gitconfig", "[user]\nname = Tess\nemail = tess@localhost\n");

  write("rows.txt", "unmerged\n");
  brood(...MAP, ...GATES, "--worktree");
  write("rows.txt", `${Object.keys(ROWS).join("\n")}\n`);
  write("hold", "");
  brood(...MAP, ...GATES, ...LANDING, "--background");
  while (fs.existsSync(join(root, "hold"))) await sleep(50);
  console.log(`${brood("ps", "--all")}${brood("jobs")}`);
  process.kill(JSON.parse(brood("daemon", "status", "--json")).pid, "SIGKILL");
  // For its watchdog to end the agents and the check.
  await sleep(3000);
}

/** The text files of the repository and its worktrees. An index is kept as its tree, and the objects as a pack. */
function dumpFiles() {
  const paths = ["repo", "worktrees"]
    .flatMap((top) => fs.readdirSync(join(root, top), { recursive: true }).map((path) => join(top, path)))
    .filter((path) => fs.statSync(join(root, path)).isFile() && !/\.git\/(objects\/|(.*\/)?index$)/.test(path))
    .sort();
  const checkouts = [...`${git(repo, "worktree list --porcelain")}`.matchAll(/^worktree (.*)/gm)].map(([, top]) => top);
  return {
    map: [...MAP, ...GATES, ...LANDING],
    indexes: Object.fromEntries(checkouts.map((top) => [top, `${git(top, "write-tree")}`.trim()])),
    files: Object.fromEntries(["rows.txt", ...paths].map((path) => [path, fs.readFileSync(join(root, path), "utf8")])),
  };
}

await playNight();
const fixture = join("tests/fixtures/nights", version);
fs.mkdirSync(fixture, { recursive: true });
// The test puts its own folder in place of this one.
moveStore(openDatabase(join(root, "brood.db")), root, "/NIGHT");
fs.copyFileSync(join(root, "brood.db"), join(fixture, "brood.db"));
fs.writeFileSync(join(fixture, "night.json"), `${JSON.stringify(dumpFiles(), null, 2)}\n`.replaceAll(root, "/NIGHT"));
const objects = git(repo, "cat-file --batch-all-objects --batch-check=%(objectname)");
fs.writeFileSync(join(fixture, "objects.pack"), git(repo, "pack-objects --quiet --stdout", objects));
fs.rmSync(root, { recursive: true });
