// An agent without a sandbox can move the branch to a commit of its own. That is undone, so that the gates judge it.

import { basename } from "node:path";
import type { Core } from "../../features/feature.js";
import { messageOf, type Run } from "../../lifecycle/index.js";
import { Git } from "../../system/git.js";
import { exclusively } from "../../system/mutex.js";
import { type Worktree, worktreeOf } from "../../worktrees/index.js";
import { STOP_LIMIT } from "../attempts.js";
import { checkoutWith } from "./checkout-with.js";
import { termsOf } from "./entries.js";

declare module "../../lifecycle/store.js" {
  interface RunRow {
    /** Of a follow-up: the tip of the branch to land on as it began. A person may have merged the child's commits by then. */
    tipBefore?: string;
  }
}

/** The entries of a reflog that made a commit, and did not only go to one. */
const MADE_COMMIT =
  /^(?:commit|cherry-pick|revert|am)\b|^[^:]*\((?:pick|reword|squash|fixup|continue)\):|: Merge made by/;

const watched = new WeakSet<Run>();

/** Sees that the branch is put right even if the run never gets to its gates. */
export async function watchBranch(core: Core, run: Run): Promise<void> {
  const [worktree, terms] = [worktreeOf(core, run.child.id), termsOf(core, run.child.id)];
  if (!worktree || !terms || watched.has(run)) return;
  watchUntilEnd(core, run);
  if (run.row.number === 1 || run.row.generation > 0) return;
  run.save({ tipBefore: await Git.ofRepository(worktree.repository, run.env ?? process.env).tipOf(terms.branch) });
}

/** Call this after the run has entered its worktree, so that it comes before that is removed. */
export function watchUntilEnd(core: Core, run: Run): void {
  watched.add(run);
  run.scope.defer(() => (run.row.judged === run.row.generation ? undefined : reclaimBranch(core, run)), STOP_LIMIT);
}

/** Does so for each run that is at work for that branch, before the queue builds on a tip that it did not make. */
export async function reclaimFromAll(core: Core, repository: string, branch: string): Promise<void> {
  for (const run of [...core.life.live.values()].filter((each) => watched.has(each) && each.row.generation > 0)) {
    const { id } = run.child;
    if (worktreeOf(core, id)?.repository === repository && termsOf(core, id)?.branch === branch)
      await reclaimBranch(core, run);
  }
}

/** Moves the branch back from the commits that this run has made, to where it stood before. They stay the child's work. */
export async function reclaimBranch(core: Core, run: Run): Promise<void> {
  const [worktree, terms] = [worktreeOf(core, run.child.id), termsOf(core, run.child.id)];
  if (worktree?.stage !== "ready" || !terms) return;
  const git = Git.ofRepository(worktree.repository, run.env ?? process.env);
  const steps = await git.reflog(`worktrees/${basename(worktree.path)}/HEAD`);
  const own = new Set(steps.flatMap(({ commit, subject }) => (MADE_COMMIT.test(subject) ? commit : [])));
  const tip = own.size > 0 ? await git.tipOf(terms.branch) : undefined;
  const since = async (commit: string, ...flags: string[]): Promise<string[]> =>
    (
      await git.run([
        "rev-list",
        ...flags,
        commit,
        "--not",
        `${worktree.base}`,
        ...(run.row.tipBefore ? [run.row.tipBefore] : []),
      ])
    ).split("\n");
  const stray = tip && (await since(tip)).findLast((commit) => own.has(commit));
  if (!tip || !stray) return;

  let before = worktree.base as string;
  for (const { commit } of await git.reflog(`refs/heads/${terms.branch}`)) {
    if ((await since(commit)).some((each) => own.has(each))) continue;
    before = commit;
    break;
  }
  const moved = `It moved ${terms.branch} to its own commit ${stray.slice(0, 8)}, which no gate had judged.`;
  const added = (await git.run(["rev-list", "--no-merges", tip, `^${before}`, `^${worktree.base}`])).split("\n");
  if (!added.every((commit) => own.has(commit)))
    return run.warn(`${moved} Others have built on it, so it stays. Revert it.`);
  await moveBack(git, worktree, { branch: terms.branch, from: tip, to: before }, run).then(
    () => run.warn(`${moved} The branch was put back.`),
    (error: unknown) => run.warn(`${moved} The branch could not be put back: ${messageOf(error)}`),
  );
}

async function moveBack(
  git: Git,
  { repository, path, branch: own }: Worktree,
  { branch, from, to }: { branch: string; from: string; to: string },
  { env = process.env }: Run,
): Promise<void> {
  const holder = await exclusively(repository, () => checkoutWith(git, `refs/heads/${branch}`));
  if (holder === path) {
    await git.run(["update-ref", "--no-deref", `refs/heads/${own}`, from]);
    await git.run(["symbolic-ref", `worktrees/${basename(path)}/HEAD`, `refs/heads/${own}`]);
  }
  await git.run(["update-ref", "-m", "brood: take back an agent's move", `refs/heads/${branch}`, to, from]);
  if (!holder || holder === path) return;
  // Git leaves the files alone if they never followed the branch, or if the user has edited them since.
  await Git.in(holder, env).attempt(["update-index", "-q", "--refresh"]);
  await Git.in(holder, env).attempt(["read-tree", "-m", "-u", "--no-recurse-submodules", from, to]);
}
