import type { MergeResult } from "../../lifecycle/index.js";
import { fields, type Git, gitFailure, OWN_IDENTITY } from "../../system/git.js";
import type { Work } from "../../worktrees/index.js";
import { combine, mergeCommits } from "./combine.js";
import { lacksIdentity, signsCommits } from "./identity.js";
import { stepsOf } from "./import-chain.js";
import { filesWithMarkers, freeOfMarkers } from "./markers.js";
import { inParallel } from "./parallel.js";

type Built =
  | { state: "built"; commit: string }
  | { state: "marked"; files: string[] }
  | Extract<MergeResult, { state: "unchanged" | "conflict" }>;

/**
 * Makes a chain of commits, one for each child's work, among git's objects: no branch, index or file changes.
 * Starting git is most of the cost, so what holds for the whole chain is asked once.
 */
export class Builder {
  /** Each work as a commit on its `from`, if it is known to have no conflict markers. */
  private readonly sides = new Map<Work, string>();
  /** Commits that are known to be in the tip's history. */
  private readonly ancestors = new Set<string>();
  private author: Git;
  private signs?: boolean;

  private constructor(
    private readonly git: Git,
    private tip: string,
    private tree: string,
  ) {
    this.author = git;
    this.ancestors.add(tip);
  }

  static async on(git: Git, tip: string, works: Work[]): Promise<Builder> {
    const builder = new Builder(git, tip, await git.run(["rev-parse", `${tip}^{tree}`]));
    const { sides } = builder;
    await inParallel(works, async (work) => {
      // What git cannot read fails again in `add`, and is then that child's fault alone.
      const side = await git.scratchCommit(work.tree, work.from).catch(() => undefined);
      if (side) sides.set(work, side);
    });
    const free = await freeOfMarkers(git, [...sides.values()]);
    for (const [work, side] of sides) if (!free.includes(side)) sides.delete(work);
    return builder;
  }

  /** The chain grows only if the result is `built`. */
  async add(work: Work, message: string): Promise<Built> {
    const { git, tip } = this;
    const side = this.sides.get(work);
    const marked = side ? [] : await filesWithMarkers(git, work.from, work.tree);
    if (marked.length > 0) return { state: "marked", files: marked };
    const follows = await this.descendsFrom(work.from);
    const findsBase = side && follows && !work.inherited && tip !== work.from;
    const { tree, conflicts } = await (findsBase ? mergeCommits(git, tip, side) : combine(git, tip, work));
    if (conflicts) return { state: "conflict", with: "commits", files: conflicts };
    if (tree === this.tree) return { state: "unchanged" };

    // The child's own commits stay as a second parent, unless that would claim history which the branch does not have.
    const commit = await this.commitAsUser(
      tree,
      follows && work.head !== work.from ? [tip, work.head] : [tip],
      message,
    );
    [this.tip, this.tree] = [commit, tree];
    return { state: "built", commit };
  }

  private async descendsFrom(commit: string): Promise<boolean> {
    const { git, tip, ancestors } = this;
    if (!ancestors.has(commit) && (await git.ask(["merge-base", "--is-ancestor", commit, tip])) === "")
      ancestors.add(commit);
    return ancestors.has(commit);
  }

  /** Unlike `git commit`, `commit-tree` signs only when it is told to. */
  private async commitAsUser(tree: string, parents: string[], message: string): Promise<string> {
    this.signs ??= await signsCommits(this.git);
    const command = [
      "commit-tree",
      ...(this.signs ? ["-S"] : []),
      ...parents.flatMap((parent) => ["-p", parent]),
      tree,
    ];
    const made = await this.author.attempt(command, message);
    if (made.code === 0) return made.stdout.trim();
    if (!lacksIdentity(made)) throw gitFailure(command, made);
    this.author = this.git.with(OWN_IDENTITY);
    return this.author.run(command, message);
  }
}

/** The files that each commit of a chain on `tip` changes, in order. */
export async function filesOf(git: Git, tip: string, commits: string[]): Promise<string[][]> {
  const command = ["diff-tree", "--stdin", "--always", "-r", "-z", "--name-only"];
  const files: string[][] = [];
  // A commit's id comes before its paths. No earlier path can be that id, which is a hash of them.
  for (const field of commits[0] ? fields(await git.run(command, `${stepsOf(tip, commits).join("\n")}\n`)) : []) {
    if (field === commits[files.length]) files.push([]);
    else files.at(-1)?.push(field);
  }
  return files;
}
