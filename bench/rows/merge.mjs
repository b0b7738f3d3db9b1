// What the merge queue costs, beside plain git.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { atMost, ms, times } from "../figures.mjs";
import { cpuWithChildren, median, timed, wallOf } from "../measure.mjs";

const CHILDREN = 40;
const ROUNDS = 5;
const FILES = 300;
const CHECK = "sleep 1";

export async function merge(lab) {
  const shell = (script) => timed(["bash", "-ec", script], lab);
  writeProject(lab.cwd);
  await shell(`git init -qb main; git config user.name Bench; git config user.email bench@localhost
    git add .; git commit -qm Start`);
  const daemon = await lab.daemon();

  /** The same edits as the children's, each on a branch that starts before the tip, so that none is a fast-forward. */
  async function withGit(check) {
    const each = (script) => shell(`for n in $(seq ${CHILDREN}); do ${script}; done`);
    await each('git switch -qC plain/$n main; echo "One more line." >> src/$((n % 10))/$n.txt; git commit -qam $n');
    await shell("git switch -q main; git commit -q --allow-empty -m Meanwhile");
    return each(`git merge -q --no-edit plain/$n; ${check}`);
  }

  const [ours, git] = [await withQueue(daemon, CHECK), await withGit(CHECK)];
  const rounds = [];
  while (rounds.length < ROUNDS) rounds.push({ ours: await withQueue(daemon), git: await withGit(":") });
  const middle = (who) =>
    Object.fromEntries(["wall", "cpu"].map((measure) => [measure, median(rounds.map((round) => round[who][measure]))]));
  const [oursAlone, gitAlone] = [middle("ours"), middle("git")];
  const eachChild = (work, measure) => ({
    work,
    ours: ms(oursAlone[measure] / CHILDREN),
    beside: `\`git merge\` ${ms(gitAlone[measure] / CHILDREN)}`,
    ...atMost(oursAlone[measure] / gitAlone[measure], 5, times),
  });
  return [
    {
      work: `landing ${CHILDREN} children with a check of 1 s, wall time`,
      ours: ms(ours.wall),
      beside: `git, each in turn ${ms(git.wall)}`,
      ...atMost(ours.wall / git.wall, 0.25, times),
    },
    eachChild("each of them with no check, wall time", "wall"),
    eachChild("the same, CPU", "cpu"),
  ];
}

async function withQueue({ pid, api, spawn }, check) {
  const children = [];
  for (let n = 1; n <= CHILDREN; n++) children.push(await spawn({ prompt: `edit ${n}`, worktree: true }));
  await Promise.all(children.map((child) => child.wait()));
  let [wall, merges] = [0, []];
  const cpu = await cpuWithChildren(pid, async () => {
    wall = await wallOf(async () => {
      merges = await api.merge({ ids: children.map(({ id }) => id), check });
    });
  });
  for (const { state, reason, warnings } of merges)
    assert.deepEqual([state, reason, warnings], ["merged", undefined, undefined]);
  return { wall, cpu };
}

function writeProject(top) {
  for (let n = 0; n < FILES; n++) {
    mkdirSync(join(top, `src/${n % 10}`), { recursive: true });
    writeFileSync(join(top, `src/${n % 10}/${n}.txt`), `A line of file ${n}.\n`.repeat(100));
  }
}
