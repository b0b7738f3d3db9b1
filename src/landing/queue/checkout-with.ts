import { existsSync } from "node:fs";
import { join } from "node:path";
import { fields, type Git } from "../../system/git.js";

/** The top of the checkout that has the branch, if one has. */
export async function checkoutWith(git: Git, ref: string): Promise<string | undefined> {
  const lines = fields(await git.run(["worktree", "list", "--porcelain", "-z"]));
  const before = lines.slice(0, Math.max(lines.indexOf(`branch ${ref}`), 0));
  const path = before.findLast((line) => line.startsWith("worktree "))?.slice("worktree ".length);
  return path !== undefined && existsSync(join(path, ".git")) ? path : undefined;
}
