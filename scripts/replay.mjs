// Plays a repository's last commits as an agent's work, and counts those that the guard keeps out. People wrote them
// in good faith, so each is a false alarm. It works in a clone, but the check runs that repository's code as you.
//
//   node scripts/replay.mjs REPOSITORY --check COMMAND [--setup COMMAND] [--commits 50] [--from REF] [--concurrency 2]
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import pMap from "p-map";
import { defineAgent, openSupervisor } from "../dist/index.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    check: { type: "string" },
    setup: { type: "string" },
    commits: { type: "string", default: "50" },
    from: { type: "string", default: "HEAD" },
    concurrency: { type: "string", default: "2" },
  },
});
const { check, setup, from } = values;
const [wanted, concurrency] = [Number(values.commits), Number(values.concurrency)];
if (positionals.length !== 1 || !check || !(wanted >= 1) || !(concurrency >= 1)) {
  console.error("Give a repository, --check COMMAND, and numbers for --commits and --concurrency if you give those.");
  process.exit(2);
}

const folder = realpathSync(mkdtempSync(join(tmpdir(), "brood-replay-")));
const clone = join(folder, "clone");
const git = (cwd, ...args) => execFileSync("git", args, { cwd, encoding: "utf8", maxBuffer: 2 ** 28 }).trim();
git(".", "clone", "--quiet", "--", positionals[0], clone);

/** Its prompt is a commit, whose files it checks out. It mends nothing. */
const author = defineAgent(({ cwd, text }) => {
  if (/^[\da-f]{40,}$/.test(text)) git(cwd, "read-tree", "--reset", "-u", text);
  return "Done.";
});
const brood = await openSupervisor({ home: join(folder, "home"), agents: { author }, worktree: { setup } });
try {
  const outcomes = await pMap(passingCommits(), replay, { concurrency });
  const counts = [...new Set(outcomes)]
    .sort()
    .map((kind) => `${outcomes.filter((each) => each === kind).length} ${kind}`);
  console.log(`${outcomes.length} commits: ${counts.join(", ")}.`);
} finally {
  await brood.close();
  rmSync(folder, { recursive: true, force: true });
}

/** Along the first parents, so a merged pull request is one change. One that is empty or fails its own check is left out. */
function* passingCommits() {
  const script = [setup, check].flatMap((command) => (command ? `(${command}\n)` : [])).join(" && ");
  let left = wanted;
  for (const commit of git(clone, "rev-list", "--first-parent", "--min-parents=1", from).split("\n")) {
    if (left === 0) return;
    git(clone, "checkout", "--quiet", "--force", "--detach", commit);
    git(clone, "clean", "--quiet", "-dffx");
    const isEmpty = git(clone, "diff-tree", `${commit}^`, commit) === "";
    if (isEmpty || spawnSync("/bin/sh", ["-c", script], { cwd: clone, stdio: "ignore" }).status !== 0) {
      console.log(`${commit.slice(0, 8)} is left out: ${isEmpty ? "it is empty" : "it fails the check"}`);
      continue;
    }
    left--;
    yield commit;
  }
}

/** Gives the evidence of a commit that has landed, and else its outcome. */
async function replay(commit) {
  const into = `replay/${commit}`;
  const options = {
    agent: "author",
    prompt: commit,
    cwd: clone,
    base: `${commit}^`,
    merge: true,
    mergeCheck: check,
    into,
  };
  const { outcome, evidence, merge, error } = await (await brood.spawn(options)).wait();
  if (outcome === "landed") return evidence ?? "landed with no evidence";
  const why = [merge?.reason, merge?.output, error?.message].filter(Boolean).join("\n");
  console.log(`${git(clone, "log", "-1", "--format=%h %s", commit)}\n${outcome}: ${why}\n`);
  return outcome;
}
