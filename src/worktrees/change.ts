import { existsSync } from "node:fs";
import { type Environment, printable, someOf } from "../lifecycle/index.js";
import type { Stores } from "../store/child-table.js";
import { type Edit, Git } from "../system/git.js";
import { finishCatchingUp } from "./catch-up.js";
import { gitDirectoryOf } from "./clear.js";
import { nestedWork, strandedSubmodules } from "./nested-work.js";
import { workIn } from "./not-work.js";
import { requireRepository } from "./relocate.js";
import { overlooked, snapshot, stageAll, withScratchIndex } from "./snapshot.js";
import { saveWorktree, sourceOf, type Worktree, withLock } from "./worktree.js";

/** A child's work at one moment: the step from the commit `base` to `tree`. More work makes a new change. */
export interface Change {
  base: string;
  /** The child's files, committed or not, less what was copied in, installed or made by the setup. */
  tree: string;
  /** The same files, with those. */
  files: string;
  /** The child's last commit. */
  head: string;
  /** A commit of the files that the child had from another at its start. */
  inherited?: string;
  /** The child has commits, but they come to nothing. */
  isEmpty?: true;
  /** Why the change cannot be merged as it stands. */
  obstacle?: string;
  /** The message that it had, if it has landed before. */
  message?: string;
}

/** By path, the change of each worktree in which a gate is running. What the gate writes is no part of it. */
const frozen = new Map<string, Change | undefined>();

/** The change in a worktree, or nothing if it is known to have none. Throws if git cannot tell. */
export function changeIn(stores: Stores, worktree: Worktree, env: Environment): Promise<Change | undefined> {
  return withLock(stores, worktree, (now) => readChange(stores, now, env));
}

/** `changeIn`, for a caller that holds the worktree's lock. */
export async function readChange(stores: Stores, worktree: Worktree, env: Environment): Promise<Change | undefined> {
  const { stage, base: start, path, repository, landed } = worktree;
  if (!stage || !start) return undefined;
  if (frozen.has(path)) return frozen.get(path);
  requireRepository(worktree);
  const isOnDisk = stage === "ready" && existsSync(path);
  if (isOnDisk) await finishInterrupted(stores, worktree, env);
  const source = sourceOf(stores, worktree);
  const git = Git.ofRepository(repository, env);
  const sharedBy = async (head: string): Promise<string> =>
    head === start ? start : lastShared(git, worktree, start, head);
  const found = await (isOnDisk
    ? withIndexOf(worktree, env, (staging) => readFiles(worktree, staging, sharedBy, env))
    : readBranch(worktree, env));
  if (!found) return undefined;

  const { head, tree, files, nested = [] } = found;
  if (tree === landed?.tree && nested.length === 0 && !found.obstacle) return undefined;
  const shared = found.shared ?? (await sharedBy(head));
  const base = shared === landed?.base ? await git.scratchCommit(landed.tree, shared).catch(() => shared) : shared;
  const edits = await git.edits(base, tree);
  const obstacle = found.obstacle ?? obstacleOf([...(await strandedSubmodules(path, source, edits, env)), ...nested]);
  const isEmpty = edits.length === 0 && !obstacle;
  if (isEmpty && head === base) return undefined;
  return { base, tree, files, head, inherited: worktree.start?.files, obstacle, ...(isEmpty && { isEmpty }) };
}

/** Makes a worktree's files as `tree` has them, if it still has exactly this change. */
export function rewriteChange(
  stores: Stores,
  worktree: Worktree,
  change: Change,
  tree: string,
  env: Environment,
): Promise<void> {
  return withLock(stores, worktree, async (now) => {
    if (!existsSync(now.path) || (await readChange(stores, now, env))?.tree !== change.tree) return;
    const use = async (_: string, staging: Git): Promise<void> =>
      staging.restore(tree, await staging.changedPaths(change.tree, tree));
    await snapshot(now.path, Git.atTop(now.path, env), { use });
  });
}

/**
 * Runs `use` in a worktree that has this change, and then puts back the files that anyone has written meanwhile, apart
 * from ignored ones. If a crash comes first, the next reader of the worktree puts them back.
 */
export async function withFrozenChange<Value>(
  stores: Stores,
  worktree: Worktree,
  change: Change | undefined,
  env: Environment,
  use: () => Promise<Value>,
): Promise<{ value: Value; restored: Restored | undefined }> {
  const { path } = worktree;
  await withLock(stores, worktree, async () => {
    const restoreTo = change?.files ?? (await snapshot(path, Git.atTop(path, env), { use: (tree) => tree }));
    await saveWorktree(stores, worktree, { restoreTo });
    frozen.set(path, change);
  });
  const [result] = await Promise.allSettled([use()]);
  const restored = await withLock(stores, worktree, (now) => restoreFiles(stores, now, env)).finally(() =>
    frozen.delete(path),
  );
  if (result.status === "rejected") throw result.reason;
  return { value: result.value, restored };
}

/** Finishes what a crash cut short in a worktree. The caller holds its lock. */
export async function finishInterrupted(stores: Stores, worktree: Worktree, env: Environment): Promise<void> {
  const restored = frozen.has(worktree.path) ? undefined : await restoreFiles(stores, worktree, env);
  const { store, live } = stores.life;
  const run =
    restored && (live.get(worktree.owner)?.row ?? store.run(worktree.owner, stores.life.child(worktree.owner).run));
  // A person may have written there too, while no supervisor ran.
  if (run) store.saveRun(Object.assign(run, { warnings: [...run.warnings, restored.notice] }));
  await finishCatchingUp(stores, worktree, env);
}

type Found = Pick<Change, "head" | "tree" | "files" | "obstacle"> & { nested?: string[]; shared?: string };

/** Gives `use` a git with a scratch copy of the worktree's index. Only a record that was renamed has to be asked for. */
async function withIndexOf<Value>(
  worktree: Worktree,
  env: Environment,
  use: (staging: Git) => Promise<Value>,
): Promise<Value> {
  const [git, usual] = [Git.atTop(worktree.path, env), gitDirectoryOf(worktree)];
  return withScratchIndex(git, existsSync(usual) ? usual : (await git.directories()).own, use);
}

async function readFiles(
  worktree: Worktree,
  git: Git,
  sharedBy: (head: string) => Promise<string>,
  env: Environment,
): Promise<Found | undefined> {
  const { path, branch, base, landed } = worktree;
  const [status, index] = [await git.status(), await git.index()];
  const head = status.head ?? (await git.run(["rev-parse", "HEAD"]));
  const tip = status.branch === branch ? head : await git.tipOf(branch);
  if (tip && tip !== base && tip !== head && !(await git.isAncestor(tip, head))) {
    const obstacle = `its worktree has left the branch ${branch}, which has commits of its own; bring those in by hand`;
    return { ...((await readBranch(worktree, env)) as Found), obstacle };
  }
  const nested = await nestedWork(path, index, env);
  const isClean = !status.isDirty && overlooked(path, index).length === 0 && nested.length === 0;
  if (isClean && head === base && !landed) return undefined;

  const obstacle = status.hasConflicts ? "its worktree has an unresolved conflict" : undefined;
  const files = await stageAll(path, git, index);
  if (files === landed?.tree) return { head, tree: files, files, nested, obstacle };
  const shared = await sharedBy(head);
  return { head, tree: await workIn(worktree, git, files, shared), files, nested, obstacle, shared };
}

/** Without its folder, a worktree's work is what its branch has. */
async function readBranch({ repository, branch, landed }: Worktree, env: Environment): Promise<Found | undefined> {
  const git = Git.ofRepository(repository, env);
  const head = await git.tipOf(branch);
  if (!head || head === landed?.head) return undefined;
  const tree = await git.treeOf(head);
  return { head, tree, files: tree };
}

/** The worktree's base, or a later commit that the child has merged by itself from the branch that it came from. */
async function lastShared(git: Git, { beganOn, follows }: Worktree, base: string, head: string): Promise<string> {
  const tips = (await Promise.all([beganOn, follows].map((name) => name && git.tipOf(name)))).flatMap(
    (tip) => tip || [],
  );
  const shared = tips.length > 0 && (await git.ask(["merge-base", head, ...tips]));
  return shared && (await git.isAncestor(base, shared)) ? shared : base;
}

/** A tree holds only a pointer to a repository within it, so work in there would go with the worktree. */
function obstacleOf(nested: string[]): string | undefined {
  if (nested.length === 0) return undefined;
  const paths = someOf([...new Set(nested)], 5);
  return `it has changed a submodule or a repository inside its worktree (${paths}); bring that in by hand`;
}

/** Edits that were taken back, and a sentence that names them and the dangling commit which still has them. */
interface Restored {
  edits: Edit[];
  notice: string;
}

/** Takes back what has been written in a worktree since `restoreTo`, if anything has. The caller holds its lock. */
async function restoreFiles(stores: Stores, worktree: Worktree, env: Environment): Promise<Restored | undefined> {
  const { path, restoreTo, stage } = worktree;
  if (!restoreTo) return undefined;
  const use = async (now: string, staging: Git): Promise<Restored | undefined> => {
    if (now === restoreTo) return undefined;
    const edits = await staging.edits(restoreTo, now);
    const commit = await staging.scratchCommit(now, await staging.scratchCommit(restoreTo));
    const paths = edits.map((edit) => edit.path);
    await staging.restore(restoreTo, paths);
    const what = `What was written during the check is taken back: ${printable(someOf(paths, 10))}.`;
    return { edits, notice: `${what} \`git show ${commit}\` has it.` };
  };
  try {
    return stage === "ready" ? await snapshot(path, Git.atTop(path, env), { use }) : undefined;
  } finally {
    await saveWorktree(stores, worktree, { restoreTo: undefined });
  }
}
