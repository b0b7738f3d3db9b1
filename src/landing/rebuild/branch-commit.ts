// The commits of a branch, as a rebuild sees them, and how one is laid on another commit.
import { dirname } from "node:path";
import { type Git, type MergedTree, MODES, type TreeEntry } from "../../system/git.js";
import type { Commit } from "../../system/git-history.js";
import { mergeTrees } from "../queue/combine.js";

export interface BranchCommit extends Commit {
  /** The child whose work it is. A person's commit has none. */
  child?: string;
  /** The files that it changes, less those in which it only ticks its task. */
  work: string[];
  ticks: string[];
}

/** `plans` are the files and folders in which tasks are ticked. No task's own work changes those. */
export function branchCommitOf(commit: Commit, plans: string[]): BranchCommit {
  // A commit that names several children is a person's squash of them.
  const [first, second] = commit.message.matchAll(/^Brood-Child: (\w+)/gm);
  const child = second ? undefined : first?.[1];
  const isOurs = child !== undefined || /^Brood-Dropped: /m.test(commit.message);
  const isTick = (path: string): boolean =>
    isOurs && plans.some((plan) => path === plan || (dirname(path) === plan && /\.(?:md|markdown)$/i.test(path)));
  const paths = commit.files.map(({ path }) => path);
  return { ...commit, child, work: paths.filter((path) => !isTick(path)), ticks: paths.filter(isTick) };
}

export function subjectOf({ message }: Commit): string {
  return message.split("\n")[0] ?? "";
}

/** The tree of `onto` with what the commit did, or with that undone. Its ticks never conflict. */
export async function applyCommit(git: Git, commit: BranchCommit, onto: string, isRevert = false): Promise<MergedTree> {
  const [from, to] = isRevert ? [commit.id, `${commit.id}^`] : [`${commit.id}^`, commit.id];
  const { tree, conflicts = [] } = await mergeTrees(git, from, onto, `${to}^{tree}`);
  const ofWork = conflicts.filter((path) => !commit.ticks.includes(path));
  if (ofWork.length > 0) return { tree, conflicts: ofWork };
  const plans = await Promise.all(conflicts.map((path) => retick(git, path, [from, to, onto])));
  return { tree: plans.length > 0 ? await git.treeWith(tree, plans) : tree };
}

/** The commit's tree, with its plan as that was before. */
export async function withoutTicks(git: Git, { id, ticks }: BranchCommit): Promise<string> {
  const edits = ticks.length > 0 ? (await git.edits(`${id}^`, id)).filter(({ path }) => ticks.includes(path)) : [];
  return git.treeWith(
    id,
    edits.map(({ path, before }) => [path, before]),
  );
}

/** Git takes ticks on neighbouring lines for a conflict. So each ticked line is looked up in the plan as `onto` has it. */
async function retick(
  git: Git,
  path: string,
  commits: [from: string, to: string, onto: string],
): Promise<[string, TreeEntry]> {
  const files = await Promise.all(commits.map((commit) => git.fileAt(commit, path)));
  const [before = [], after = [], lines] = files.map((file) => file?.bytes.toString("latin1").split("\n"));
  if (!lines) return [path, { mode: MODES.missing, object: "0".repeat((await git.treeOf(commits[2])).length) }];
  for (const [at, line] of before.length === after.length ? before.entries() : []) {
    if (line === after[at]) continue;
    const found = lines.indexOf(line) === lines.lastIndexOf(line) ? lines.indexOf(line) : at;
    if (lines[found] === line) lines[found] = after[at] as string;
  }
  return [
    path,
    { ...(await git.storeText(Buffer.from(lines.join("\n"), "latin1"))), mode: files[2]?.mode ?? MODES.file },
  ];
}
