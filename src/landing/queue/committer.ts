import type { Environment } from "../../lifecycle/index.js";
import { type Git, gitFailure, OWN_IDENTITY } from "../../system/git.js";

export type Committer = (tree: string, parents: string[], message: string, author?: Environment) => Promise<string>;

/** Gives the function that makes a commit as the user's own `git commit` would, with no hook. */
export async function committerIn(git: Git): Promise<Committer> {
  // Unlike `git commit`, `commit-tree` signs only when it is told to.
  const signing = (await git.ask(["config", "--type=bool", "commit.gpgsign"])) === "true" ? ["-S"] : [];
  return async (tree, parents, message, author = {}) => {
    const command = ["commit-tree", ...signing, ...parents.flatMap((parent) => ["-p", parent]), tree];
    const made = await git.with(author).attempt(command, message);
    if (made.code === 0) return made.stdout.trim();
    // Our identity takes the user's place only if git has been given none.
    if (!/identity unknown|ident name|name consists only/.test(made.stderr)) throw gitFailure(command, made);
    return git.with({ ...OWN_IDENTITY, ...author }).run(command, message);
  };
}
