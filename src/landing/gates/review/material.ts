// The files and the diff that a reviewer is given. The author's own files, index and branch are not touched.

import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { checkoutOf } from "../../../config/project.js";
import { lastRun } from "../../../features/children.js";
import { type Environment, messageOf, type Run, runFailure } from "../../../lifecycle/index.js";
import type { Stores } from "../../../store/child-table.js";
import { Git, gitFailure, type TreeEntry } from "../../../system/git.js";
import { isInside } from "../../../system/paths.js";
import { redact } from "../../../system/secrets.js";
import { type Change, planWorktree, snapshot, worktreeOf } from "../../../worktrees/index.js";
import type { Attempt } from "../../gate.js";
import { type FileWithSecrets, secretsInChange } from "../../secrets.js";
import { guardVerdictOn } from "../guard/index.js";
import { excerptOf, WHOLE_DIFF } from "./excerpt.js";

interface Material {
  /** A commit of the files to judge, which no branch holds. */
  files: string;
  /** The list of changed files, and then as much of the patch as a prompt takes. */
  diff: string;
}

declare module "../../../lifecycle/store.js" {
  interface RunRow {
    /** With a reviewer and no worktree of its own: a commit of the files before the work that is to be approved. */
    filesBefore?: string;
    /** What git ignored then. It is no work, whatever becomes of .gitignore. */
    ignoredBefore?: string[];
  }
}

/** Gives nothing outside git. If the diff has to be cut, the whole of it is among the reviewer's files. */
export async function materialOf(attempt: Attempt, change: Change | undefined): Promise<Material | undefined> {
  const { core, child, env, scope } = attempt;
  const { life } = core;
  const { cwd } = life.child(child).spec;
  const worktree = worktreeOf(core, child);
  // Outside the worktree, git does not read the attributes with which a child could hide a file from the diff.
  const git = worktree ? Git.ofRepository(worktree.repository, env, scope.signal) : Git.in(cwd, env, scope.signal);
  const found = worktree
    ? await (change ? git.scratchCommit(change.tree, change.head) : Git.in(cwd, env).run(["rev-parse", "HEAD"]))
    : await commitOfCheckout(cwd, env, scope.signal, lastRun(life, life.child(child))?.ignoredBefore);
  if (!found) return undefined;
  // With no commit to begin from, as in a repository that the author made, all of it is new.
  const base = worktree
    ? (change?.base ?? found)
    : (lastRun(life, life.child(child))?.filesBefore ?? (await git.run(["mktree"])));
  const place = worktree ?? (await planWorktree(core.home, cwd, env));
  const files = await withSecretsRedacted(git, found, await secretsInChange(core, place, { base, tree: found }, env));

  const [stat, patch] = await Promise.all([git.diff(base, files, "--stat=200"), git.diff(base, files, "--patch")]);
  const { text, isCut } = excerptOf(stat, patch, guardVerdictOn(attempt, change)?.tests);
  return { diff: text, files: isCut ? await withFile(git, files, WHOLE_DIFF, `${patch}\n`) : files };
}

/** Notes how a checkout that others share stands before the run's first turn. */
export async function markStart(stores: Stores, run: Run): Promise<void> {
  const { life } = stores;
  const { child, number, generation, filesBefore } = run.row;
  if (generation > 0 || filesBefore || worktreeOf(stores, child)) return;
  const [{ cwd }, env] = [life.child(child).spec, run.env ?? process.env];
  // What a run that did not complete has left is not approved yet, so the diff still begins before it.
  const last = life.store.run(child, number - 1);
  const unapproved = last?.outcome?.state === "completed" ? undefined : last?.filesBefore;
  try {
    const earlier = (unapproved && last?.ignoredBefore) || [];
    const now = await commitOfCheckout(cwd, env, run.scope.signal, earlier);
    if (!now) return;
    const git = Git.in(checkoutOf(cwd) ?? cwd, env);
    const ignoredBefore = [...new Set([...earlier, ...(await git.ignored())])];
    run.save({ filesBefore: (unapproved && (await git.commitAt(unapproved))) || now, ignoredBefore });
  } catch (error) {
    const hint = "Put that right, then send a follow-up.";
    throw runFailure("review", `Its files cannot be read for a review: ${messageOf(error)}`, hint);
  }
}

/** A commit of a checkout's files. Nothing if there is no checkout or no commit, or if git ignores the directory. */
async function commitOfCheckout(
  cwd: string,
  env: Environment,
  signal: AbortSignal,
  leftOut: string[] = [],
): Promise<string | undefined> {
  if (!checkoutOf(cwd)) return undefined;
  const git = Git.in(cwd, env, signal);
  const query = ["rev-parse", "--show-toplevel", "--show-prefix", "--quiet", "--verify", "HEAD"];
  const answer = await git.attempt(query);
  if (answer.code === 1 || answer.stderr.includes("not a git repository")) return undefined;
  if (answer.code !== 0) throw gitFailure(query, answer);
  const [top = "", prefix, head = ""] = answer.stdout.split("\n");
  const atTop = Git.in(top, env, signal);
  if (prefix && (await atTop.ask(["check-ignore", "--quiet", `./${prefix.slice(0, -1)}`])) !== undefined)
    return undefined;
  // Git may run in the author's sandbox, to which the git directory is closed.
  const folder = await mkdtemp(join(tmpdir(), "brood-index-"));
  try {
    const use = async (tree: string, staging: Git): Promise<string> => {
      const isLeftOut = (path: string): boolean => leftOut.some((name) => isInside(path, name.replace(/\/$/, "")));
      const strays = leftOut.length > 0 ? (await staging.changedPaths(head, tree)).filter(isLeftOut) : [];
      if (strays.length === 0) return git.scratchCommit(tree, head);
      await staging.run(["update-index", "--force-remove", "-z", "--stdin"], strays.join("\0"));
      return git.scratchCommit(await staging.run(["write-tree"]), head);
    };
    return await snapshot(top, atTop, { folder, use });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** A commit on that one, with one more file at its top. */
async function withFile(git: Git, commit: string, name: string, content: string): Promise<string> {
  return git.scratchCommit(await git.treeWith(commit, [[name, await git.storeText(content)]]), commit);
}

/** A commit in that one's place, whose files have none of these secrets. */
async function withSecretsRedacted(git: Git, commit: string, found: FileWithSecrets[]): Promise<string> {
  const entries: [string, TreeEntry][] = [];
  for (const { file, secrets } of found)
    entries.push([file.path, await git.storeText(redact(file.text.replaceAll("\0", ""), secrets))]);
  return entries.length > 0 ? git.scratchCommit(await git.treeWith(commit, entries)) : commit;
}
