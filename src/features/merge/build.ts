import { fields, type Git, gitFailure, OWN_IDENTITY } from "../../agents/process/git.js";
import { type ChildRow, type MergeResult, printable, someOf } from "../../lifecycle/index.js";
import { changedPaths, type Work } from "../worktrees/index.js";
import { filesWithMarkers } from "./markers.js";

type Built = { state: "built"; commit: string; files: string[] } | Exclude<MergeResult, { state: "merged" }>;

/** Makes one commit of a child's work on `tip`, among git's objects: no branch, index or file changes. */
export async function buildCommit(git: Git, tip: string, child: ChildRow, work: Work): Promise<Built> {
  const marked = await filesWithMarkers(git, work.from, work.tree);
  if (marked.length > 0) {
    const wayOut = "have it resolve them, or if they are meant, set conflict-marker-size in your .gitattributes";
    return { state: "refused", reason: `it left conflict markers in ${someOf(marked, 10)}; ${wayOut}` };
  }
  const { tree, conflicts } = await mergeTrees(git, await baseOf(git, tip, work), tip, work.tree);
  if (conflicts) return { state: "conflict", with: "commits", files: conflicts };

  const files = await changedPaths(git, tip, tree);
  if (files.length === 0) return { state: "unchanged" };
  const commit = await commitAsUser(git, tree, await parentsOf(git, tip, work), commitMessage(child));
  return { state: "built", commit, files };
}

/** Once the branch has the work that a fork began with, only what the fork did after that is left to merge. */
async function baseOf(git: Git, tip: string, { from, inherited }: Work): Promise<string> {
  // It may have caught up with the branch since, or git may have collected that commit.
  if (!inherited || (await git.attempt(["merge-base", "--is-ancestor", from, inherited])).code !== 0) return from;
  const { tree, conflicts } = await mergeTrees(git, from, tip, `${inherited}^{tree}`);
  return !conflicts && (await changedPaths(git, tip, tree)).length === 0 ? inherited : from;
}

/** Git 2.38 cannot be told the base, so each side becomes a commit on it. */
async function mergeTrees(
  git: Git,
  base: string,
  tip: string,
  theirs: string,
): Promise<{ tree: string; conflicts?: string[] }> {
  if (tip === base) return { tree: theirs };
  const sides = await Promise.all([`${tip}^{tree}`, theirs].map((tree) => git.scratchCommit(tree, base)));
  const trial = await git.attempt(["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ...sides]);
  const [tree, ...conflicts] = fields(trial.stdout);
  if (trial.code === 129) throw new Error("merging needs git 2.38 or later");
  if (!tree) throw gitFailure(["merge-tree"], trial);
  return trial.code === 0 ? { tree } : { tree, conflicts };
}

/** The child's own commits stay as a second parent, unless that would claim history which the branch does not have. */
async function parentsOf(git: Git, tip: string, { from, head }: Work): Promise<string[]> {
  const joins = head !== from && (await git.ask(["merge-base", "--is-ancestor", from, tip])) === "";
  return joins ? [tip, head] : [tip];
}

function commitMessage({ id, task, spec }: ChildRow): string {
  const letters = [...printable(task)];
  const subject = letters.length > 72 ? `${letters.slice(0, 71).join("")}…` : letters.join("");
  return `${subject}\n\nBrood-Child: ${id} (${spec.agent})\n`;
}

/** Unlike `git commit`, `commit-tree` signs only when it is told to. */
async function commitAsUser(git: Git, tree: string, parents: string[], message: string): Promise<string> {
  const signs = (await git.ask(["config", "--type=bool", "commit.gpgsign"])) === "true";
  const command = ["commit-tree", ...(signs ? ["-S"] : []), ...parents.flatMap((parent) => ["-p", parent]), tree];
  const asUser = await git.attempt(command, message);
  if (asUser.code === 0) return asUser.stdout.trim();
  if (!/identity unknown|ident name|name consists only/.test(asUser.stderr)) throw gitFailure(command, asUser);
  return git.with(OWN_IDENTITY).run(command, message);
}
