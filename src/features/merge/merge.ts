import { join } from "node:path";
import { fields, Git, gitFailure, OWN_IDENTITY } from "../../agents/process/git.js";
import { exclusively } from "../../agents/process/mutex.js";
import { type ChildRow, type Environment, type Lifecycle, messageOf, printable } from "../../lifecycle/index.js";
import {
  changedPaths,
  occupants,
  remove,
  reread,
  sourceOf,
  uncommitted,
  update,
  type Work,
  type Worktree,
  workIn,
} from "../worktrees/index.js";

/** How bringing in one child's work went. After `conflict` or `refused`, nothing has changed. */
export type Merge = { child: string; name?: string; warnings?: string[] } & Result;

type Result =
  | { state: "merged"; commit: string; files: string[] }
  | { state: "unchanged" }
  | { state: "conflict"; with: "commits" | "uncommitted"; files: string[] }
  | { state: "refused"; reason: string };

/** Commits a child's work in the checkout that its worktree was made from, and removes the worktree. */
export async function mergeWork(life: Lifecycle, worktree: Worktree, env: Environment): Promise<Merge> {
  const child = life.child(worktree.owner);
  const warnings: string[] = [];

  async function mergeAndRemove(): Promise<Result> {
    const now = reread(life, worktree);
    const work = await workIn(life, now, env);
    if (work?.obstacle) return { state: "refused", reason: work.obstacle };
    const source = sourceOf(life, now);
    const isOnBranch = async (): Promise<boolean> =>
      (await Git.in(source, env).ask(["symbolic-ref", "--quiet", "HEAD"])) !== undefined;
    if (work && !(await isOnBranch())) {
      return {
        state: "refused",
        reason: `${source} is on no branch, so the work could be lost; finish the rebase, or switch to one`,
      };
    }
    const result: Result = work
      ? await exclusively(join(source, ".git/index"), () => bringIn(Git.in(source, env), child, work))
      : { state: "unchanged" };
    if (result.state === "conflict" || !now.stage) return result;
    if (result.state === "merged" && child.state !== "completed") warnings.push("Its last run did not complete.");
    try {
      await remove(life, now, env, work?.head ?? now.base);
      await update(life, now, { base: undefined });
    } catch (error) {
      warnings.push(`Its worktree could not be removed: ${messageOf(error)}`);
    }
    return result;
  }

  // A run that starts after this check waits its turn, and then makes the worktree anew.
  const [live] = occupants(life, worktree);
  const who = live?.child.id === child.id ? "it is still live" : `${live?.child.id} is still live in its worktree`;
  const result: Result = live
    ? { state: "refused", reason: `${who}; wait for it, or cancel it` }
    : await exclusively(worktree.path, mergeAndRemove).catch((error) => ({
        state: "refused",
        reason: messageOf(error),
      }));
  return { child: child.id, ...(child.name && { name: child.name }), ...result, ...(warnings[0] && { warnings }) };
}

/** The merge is worked out among git's objects. The checkout is touched once, by a fast-forward to the result. */
async function bringIn(git: Git, child: ChildRow, work: Work): Promise<Result> {
  const head = await git.run(["rev-parse", "HEAD"]);
  const sides = await Promise.all([`${head}^{tree}`, work.tree].map((tree) => git.scratchCommit(tree, work.from)));
  const trial = await git.attempt(["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ...sides]);
  const [tree, ...conflicts] = fields(trial.stdout);
  if (trial.code === 129) return { state: "refused", reason: "merging needs git 2.38 or later" };
  if (!tree) throw gitFailure(["merge-tree"], trial);
  if (trial.code !== 0) return { state: "conflict", with: "commits", files: conflicts };

  const [files, dirty] = await Promise.all([changedPaths(git, head, tree), uncommitted(git)]);
  if (files.length === 0) return { state: "unchanged" };
  const changed = new Set(files);
  const overlap = dirty.filter((file) => changed.has(file));
  if (overlap.length > 0) return { state: "conflict", with: "uncommitted", files: overlap };

  const commit = await commitOn(git, head, tree, child, work);
  const careful = ["--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", "--no-squash"];
  const forward = await git.attempt(["merge", "--quiet", ...careful, commit]);
  if (forward.code === 0) return { state: "merged", commit, files };
  // Git also minds an ignored file, or a file where a folder has to go, and lists them indented.
  const inTheWay = forward.stderr.match(/(?<=^\t).+/gm);
  if (!inTheWay) throw gitFailure(["merge"], forward);
  return { state: "conflict", with: "uncommitted", files: inTheWay };
}

/** The child's own commits stay as a second parent, unless that would claim history which the branch does not have. */
async function commitOn(git: Git, head: string, tree: string, child: ChildRow, work: Work): Promise<string> {
  const joins = work.head !== work.from && (await git.ask(["merge-base", "--is-ancestor", work.from, head])) === "";
  const parents = (joins ? [head, work.head] : [head]).flatMap((parent) => ["-p", parent]);
  const task = [...printable(child.task)];
  const subject = task.length > 72 ? `${task.slice(0, 71).join("")}…` : task.join("");
  const message = `${subject}\n\nBrood-Child: ${child.id} (${child.spec.agent})\n`;
  const command = ["commit-tree", ...parents, tree];
  const asUser = await git.attempt(command, message);
  return asUser.code === 0 ? asUser.stdout.trim() : git.with(OWN_IDENTITY).run(command, message);
}
