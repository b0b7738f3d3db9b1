import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { checkoutOf } from "../../../config/project.js";
import { fail, type Lifecycle, messageOf, type Run, RunFailure } from "../../../lifecycle/index.js";
import { Git, gitFailure } from "../../../system/git.js";
import { exclusively } from "../../../system/mutex.js";
import { indexOf, rereadWorktree, snapshot, workIn, worktreeOf } from "../../../worktrees/index.js";

/** What an author has done. */
interface ReviewedWork {
  /** A commit of its files as they stand, which no branch holds. */
  files: string;
  /** The list of changed files, and then the patch. */
  diff: string;
}

declare module "../../../lifecycle/store.js" {
  interface RunRow {
    /** With a reviewer and no worktree of its own: a commit of the files before the work that is to be approved. */
    filesBefore?: string;
  }
}

/** Nothing, outside git. The author's files, index and branch are not touched. */
export async function workOf(life: Lifecycle, run: Run): Promise<ReviewedWork | undefined> {
  const git = gitOf(life, run);
  const step = await stepOf(life, run, git);
  if (!step) return undefined;
  const { from, files } = step;
  return { files, diff: await git.run(["diff-tree", "-r", "--find-renames", "--stat=200", "--patch", from, files]) };
}

/** Notes how a checkout that others share stands before the run's first turn. */
export async function markStart(life: Lifecycle, run: Run): Promise<void> {
  const { child, number, generation, filesBefore } = run.row;
  if (generation > 0 || filesBefore || worktreeOf(life.child(child))) return;
  const git = gitOf(life, run);
  // What a run that did not complete has left is not approved yet, so the diff still begins before it.
  const last = life.store.run(child, number - 1);
  const unapproved = last?.outcome?.state === "completed" ? undefined : last?.filesBefore;
  try {
    const now = await filesIn(life, run);
    run.save({ filesBefore: (now && unapproved && (await git.commitAt(unapproved))) || now });
  } catch (error) {
    const hint = "Put that right, then send a follow-up.";
    throw new RunFailure(fail("review", `Its files cannot be read for a review: ${messageOf(error)}`, hint));
  }
}

async function stepOf(life: Lifecycle, run: Run, git: Git): Promise<{ from: string; files: string } | undefined> {
  const own = worktreeOf(life.child(run.child.id));
  if (!own) {
    const files = await filesIn(life, run);
    // With no commit to begin from, as in a repository that the author made, all of it is new.
    return files ? { from: run.row.filesBefore ?? (await git.run(["mktree"])), files } : undefined;
  }
  const work = await exclusively(own.path, () => workIn(life, rereadWorktree(life, own), run.env ?? process.env));
  if (work) return { from: work.from, files: await git.scratchCommit(work.tree, work.head) };
  const head = await git.run(["rev-parse", "HEAD"]);
  return { from: head, files: head };
}

/** A commit of the checkout's files. Nothing if there is no checkout or no commit, or if git ignores the directory. */
async function filesIn(life: Lifecycle, run: Run): Promise<string | undefined> {
  const { child, env = process.env, scope } = run;
  if (!checkoutOf(life.child(child.id).spec.cwd)) return undefined;
  const git = gitOf(life, run);
  const query = ["rev-parse", "--show-toplevel", "--show-prefix", "--quiet", "--verify", "HEAD"];
  const answer = await git.attempt(query);
  if (answer.code === 1 || answer.stderr.includes("not a git repository")) return undefined;
  if (answer.code !== 0) throw gitFailure(query, answer);
  const [top = "", folder, head = ""] = answer.stdout.split("\n");
  const atTop = Git.in(top, env, scope.signal);
  if (folder && (await atTop.ask(["check-ignore", "--quiet", `./${folder.slice(0, -1)}`])) !== undefined)
    return undefined;
  // Git may run in the author's sandbox, to which the git directory is closed.
  const scratch = await mkdtemp(join(tmpdir(), "brood-index-"));
  try {
    return await git.scratchCommit(await snapshot(top, atTop, await indexOf(atTop), undefined, scratch), head);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

function gitOf(life: Lifecycle, { child, env = process.env, scope }: Run): Git {
  return Git.in(life.child(child.id).spec.cwd, env, scope.signal);
}
