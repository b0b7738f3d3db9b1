import { fields, type Git, gitFailure, OWN_IDENTITY } from "../../agents/process/git.js";
import { type Lifecycle, type MergeResult, printable } from "../../lifecycle/index.js";
import { changedPaths, type Work } from "../worktrees/index.js";
import { filesWithMarkers } from "./markers.js";

const LONGEST_SUBJECT = 72;
const LONGEST_BODY = 4000;

type Built =
  | { state: "built"; commit: string; files: string[] }
  | { state: "marked"; files: string[] }
  | Extract<MergeResult, { state: "unchanged" | "conflict" | "refused" }>;

/** Makes one commit of a child's work on `tip`, among git's objects: no branch, index or file changes. */
export async function buildCommit(git: Git, tip: string, work: Work, message: string): Promise<Built> {
  const marked = await filesWithMarkers(git, work.from, work.tree);
  if (marked.length > 0) return { state: "marked", files: marked };
  const { tree, conflicts } = await combine(git, tip, work);
  if (conflicts) return { state: "conflict", with: "commits", files: conflicts };

  const files = await changedPaths(git, tip, tree);
  if (files.length === 0) return { state: "unchanged" };
  const commit = await commitAsUser(git, tree, await parentsOf(git, tip, work), message);
  return { state: "built", commit, files };
}

/** The tree of the work laid on `tip`. Files that conflict have markers in it, with the side of `tip` first. */
export async function combine(git: Git, tip: string, work: Work): Promise<{ tree: string; conflicts?: string[] }> {
  return mergeTrees(git, await baseOf(git, tip, work), tip, work.tree);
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

/** The start of its task, its report, and a trailer that the report cannot forge. */
export function commitMessage({ store }: Lifecycle, id: string, given: string | undefined): string {
  const { task = "", run = 1, spec } = store.child(id) ?? {};
  const said = store.lastSaid(id, run);
  const report = printable(said ? store.text(id, said, LONGEST_BODY) : "").replace(/^(?=brood-child:)/gim, "> ");
  const parts = [given ?? subjectOf(printable(task)), report, `Brood-Child: ${id} (${spec?.agent})`];
  return `${parts
    .map((part) => part.trim())
    .filter(Boolean)
    .join("\n\n")}\n`;
}

/** All of a short task. Of a long one, its first sentence if that fits, and else the words that do. */
function subjectOf(task: string): string {
  const letters = [...task.replace(/^#+ /, "")];
  if (letters.length <= LONGEST_SUBJECT) return letters.join("");
  const start = letters.slice(0, LONGEST_SUBJECT).join("");
  return (
    /^(.{15,}?)[.!?] /.exec(start)?.[1] ??
    `${/^(.{30,}) /.exec(start)?.[1] ?? letters.slice(0, LONGEST_SUBJECT - 1).join("")}…`
  );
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
