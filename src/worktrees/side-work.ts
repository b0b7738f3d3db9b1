import { existsSync } from "node:fs";
import { type Environment, someOf } from "../lifecycle/index.js";
import { Git, type ReflogStep } from "../system/git.js";
import type { Worktree } from "./worktree.js";

const STASH = "refs/stash";

/**
 * A warning for each stash and line of commits that a child made and then left. They outlast its worktree: commits
 * that only its reflog holds are given a branch here.
 */
export async function saveSideWork(worktree: Worktree, env: Environment): Promise<string[]> {
  const { path, branch, stage } = worktree;
  if (stage !== "ready" || !existsSync(path)) return [];
  const git = Git.atTop(path, env);
  const all = await git.reflog("HEAD", STASH);
  const [steps, stashes] = [all.filter(({ ref }) => ref !== STASH), all.filter(({ ref }) => ref === STASH)];
  const left = steps.filter(({ subject }, at) => isSwitch(steps[at - 1]?.subject) && !isSwitch(subject));
  const warnings: string[] = [];
  for (const { commit } of left.filter((step) => step !== steps.at(-1))) {
    if (await git.isAncestor(commit, "HEAD")) continue;
    const holders = await git.run(["for-each-ref", "--format=%(refname:short)", "--contains", commit, "refs/heads"]);
    const holder = holders.split("\n")[0] || `${branch}-${commit.slice(0, 8)}`;
    if (!holders) await git.run(["branch", holder, commit]);
    warnings.push(`It left commits that are not among its changes, on the branch ${holder}.`);
  }
  const visited = steps.flatMap(({ subject }) => /^checkout: moving from \S+ to (\S+)$/.exec(subject)?.[1] ?? []);
  const own = await stashesOn(git, stashes, visited.length > 0 ? [branch, ...visited, "(no branch)"] : [branch]);
  if (own.length > 0) warnings.push(`It left a stash, which is not among its changes: ${someOf(own, 3)}.`);
  return [...new Set(warnings)];
}

function isSwitch(subject = ""): boolean {
  return subject.startsWith("checkout: ");
}

/** All checkouts share the stash, so a stash is known only by the branch that it names. */
async function stashesOn(git: Git, stashes: ReflogStep[], branches: string[]): Promise<string[]> {
  const isOwn = (subject: string): boolean => branches.includes(/^(?:WIP on|On) ([^:]+):/.exec(subject)?.[1] ?? "");
  const own = stashes.filter(({ subject }) => isOwn(subject));
  return Promise.all(
    own.map(async ({ commit }) => `\`git stash show -p ${await git.run(["rev-parse", "--short", commit])}\``),
  );
}
